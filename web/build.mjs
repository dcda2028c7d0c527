// usage: node build.mjs OUT.html
// Bundles the page into one file, with the licences of the libraries that are in it.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { argv } from "node:process";
import { build } from "esbuild";

const { outputFiles, metafile } = await build({
  entryPoints: ["src/main.tsx", "src/style.css"],
  outdir: "unused",
  bundle: true,
  minify: true,
  write: false,
  metafile: true,
  legalComments: "none",
  target: "es2022",
});

function licenceOf(folder) {
  const name = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
  return name ? readFileSync(`${folder}/${name}`, "utf8").trim() : "";
}

function licences() {
  const folders = Object.values(metafile.outputs)
    .flatMap((output) => Object.keys(output.inputs))
    .flatMap((path) => /^node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  const users = new Map();
  for (const folder of new Set(folders)) {
    const text = licenceOf(folder);
    users.set(text, [...(users.get(text) ?? []), folder.replace("node_modules/", "")]);
  }
  return [...users].map(([text, names]) => `${names.join(", ")}:\n${text}`).join("\n\n");
}

const output = (ending) => outputFiles.find((file) => file.path.endsWith(ending)).text;
const parts = {
  "<!--STYLE-->": `<style>${output(".css")}</style>`,
  "<!--SCRIPT-->": `<script>${output(".js").replaceAll("<!--", "\\x3C!--")}</script>`,
  "<!--LICENCES-->": `<!--\n${licences().replaceAll("--", "- -")}\n-->`,
};
const template = readFileSync("src/page.html", "utf8");
writeFileSync(
  argv[2],
  template.replace(/<!--[A-Z]+-->/g, (mark) => parts[mark] ?? mark),
);
