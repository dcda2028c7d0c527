import { type JSX, render } from "preact";
import { useEffect } from "preact/hooks";
import { Accelerator } from "./accelerator/Accelerator";
import { type Comparison, loadData, type Report } from "./data";
import { Diff } from "./diff/Diff";
import { Fabric } from "./fabric/Fabric";
import { Overview } from "./overview/Overview";
import { link, useRoute } from "./route";
import { Storage } from "./storage/Storage";
import { ThemeContext, useTheme } from "./theme";
import { Timeline } from "./timeline/Timeline";

interface View {
  name: string;
  isIn: (report: Report) => boolean;
  Body: (props: { report: Report; route: URLSearchParams }) => JSX.Element;
}

const overview: View = { name: "Overview", isIn: () => true, Body: Overview };
const views: View[] = [
  overview,
  {
    name: "Timeline",
    isIn: ({ timeline, axis }) => timeline.intervals > 0 || (axis.from_ns ?? axis.to_ns) !== null,
    Body: Timeline,
  },
  { name: "Storage", isIn: ({ files, heat }) => files.count + heat.length > 0, Body: Storage },
  { name: "Accelerator", isIn: ({ info }) => info.accelerator.frames > 0, Body: Accelerator },
  { name: "Fabric", isIn: ({ fabric }) => fabric.invocations.length > 0, Body: Fabric },
];

function titleOf(data: Report | Comparison): string {
  const paths = data.kind === "diff" ? data.sides.map((side) => side.path) : data.info.files;
  const names = paths.slice(0, 2).map((path) => path.slice(path.lastIndexOf("/") + 1));
  if (data.kind === "diff") return names.join(" against ");
  return `${names[0]}${paths.length > 1 ? ` and ${paths.length - 1} more` : ""}`;
}

function Page({ data }: { data: Report | Comparison }) {
  const [theme, toggleTheme] = useTheme();
  const route = useRoute();
  const offered = data.kind === "report" ? views.filter((view) => view.isIn(data)) : [];
  const current = offered.find((view) => view.name.toLowerCase() === route.get("view")) ?? overview;
  useEffect(() => {
    document.title = `${titleOf(data)} · weft`;
  }, []);
  return (
    <ThemeContext.Provider value={theme}>
      <header>
        <div class="bar">
          <span class="logo">weft</span>
          <span class="source">{titleOf(data)}</span>
          <nav aria-label="Views">
            {offered.map((view) => (
              <a
                href={link(view.name.toLowerCase())}
                aria-current={view === current ? "page" : undefined}
                onClick={() => scrollTo(0, 0)}
              >
                {view.name}
              </a>
            ))}
          </nav>
          <button class="theme" onClick={toggleTheme} aria-label="Switch between light and dark">
            {theme === "dark" ? "Light" : "Dark"}
          </button>
        </div>
      </header>
      <main>
        {data.kind === "diff" ? (
          <Diff comparison={data} />
        ) : (
          <current.Body report={data} route={route} />
        )}
      </main>
      <footer>weft {data.version} · Point at a number in a table to see all its digits.</footer>
    </ThemeContext.Provider>
  );
}

const app = document.getElementById("app") ?? document.body;
loadData().then(
  (data) => render(<Page data={data} />, app),
  (error: unknown) => {
    app.textContent = `This report is cut short, or the browser is too old for it: ${String(error)}`;
  },
);
