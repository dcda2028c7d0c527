// usage: node driver.mjs CHROMIUM
// Lends a browser to tests/report. Each line of input is [method of the page, ...arguments], and is
// answered with a line of the result and of whatever the page has done wrong meanwhile.
import { argv, stdin, stdout } from "node:process";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const browser = await chromium.launch({ executablePath: argv[2] });
const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
const faults = [];
page.setDefaultTimeout(20000);
page.on("console", (message) => faults.push(`console: ${message.text()}`));
page.on("pageerror", (error) => faults.push(`error: ${error.stack}`));
page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`));
page.on("request", (request) => {
  if (!request.isNavigationRequest()) faults.push(`request: ${request.url()}`);
});

for await (const line of createInterface({ input: stdin })) {
  const [path, ...values] = JSON.parse(line);
  const names = path.split(".");
  const method = names.pop();
  const owner = names.reduce((object, name) => object[name], page);
  const result = await owner[method](...values).catch((error) => void faults.push(error.message));
  const isPlain = ["evaluate", "innerText", "inputValue", "getAttribute"].includes(method);
  stdout.write(
    `${JSON.stringify({ result: isPlain ? result : null, faults: faults.splice(0) })}\n`,
  );
}
await browser.close();
