import { type JSX, render } from "preact";
import { useEffect } from "preact/hooks";
import { Accelerator } from "./accelerator/Accelerator";
import { Code } from "./code/Code";
import type { Comparison, Report } from "./data";
import { Datasets } from "./datasets/Datasets";
import { Diff } from "./diff/Diff";
import { Fabric } from "./fabric/Fabric";
import { startWatchingKeys } from "./keys";
import { loadData, type Part, usePart } from "./load";
import { Overview } from "./overview/Overview";
import { Absent } from "./parts/Layout";
import { Processes } from "./processes/Processes";
import { link, startRouting, useText } from "./route";
import { Storage } from "./storage/Storage";
import { ThemeContext, useTheme } from "./theme";
import { Timeline } from "./timeline/Timeline";

interface View {
  name: string;
  isIn: (report: Report) => boolean;
  part?: Part;
  Body: (props: { report: Report }) => JSX.Element;
}

const overview: View = { name: "Overview", isIn: () => true, Body: Overview };
const views: View[] = [
  overview,
  {
    name: "Timeline",
    isIn: ({ counts, axis }) => counts.intervals > 0 || (axis.from_ns ?? axis.to_ns) !== null,
    part: "timeline",
    Body: Timeline,
  },
  { name: "Processes", isIn: ({ jobs }) => jobs.length > 0, part: "tables", Body: Processes },
  {
    name: "Storage",
    isIn: ({ counts, heat }) => counts.files + heat.length > 0,
    part: "tables",
    Body: Storage,
  },
  { name: "Datasets", isIn: ({ counts }) => counts.datasets > 0, part: "tables", Body: Datasets },
  { name: "Code", isIn: ({ counts }) => counts.sites > 0, part: "tables", Body: Code },
  { name: "Accelerator", isIn: ({ info }) => info.accelerator.frames > 0, Body: Accelerator },
  {
    name: "Fabric",
    isIn: ({ fabric }) => fabric.invocations.length > 0,
    part: "tables",
    Body: Fabric,
  },
];

function titleOf(data: Report | Comparison): string {
  const paths = data.kind === "diff" ? data.sides.map((side) => side.path) : data.info.files;
  const names = paths.slice(0, 2).map((path) => path.slice(path.lastIndexOf("/") + 1));
  if (data.kind === "diff") return names.join(" against ");
  return `${names[0]}${paths.length > 1 ? ` and ${paths.length - 1} more` : ""}`;
}

const app = document.getElementById("app") ?? document.body;

function giveUp(error: unknown) {
  app.textContent = `This report is cut short, or the browser is too old for it: ${String(error)}`;
}

function Page({ data }: { data: Report | Comparison }) {
  const [theme, toggleTheme] = useTheme();
  const wanted = useText("view") ?? "overview";
  const offered = data.kind === "report" ? views.filter((view) => view.isIn(data)) : [];
  const current = offered.find((view) => view.name.toLowerCase() === wanted);
  const { Body, part } = current ?? overview;
  const isLoaded = usePart(data, part, giveUp);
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
      <main aria-busy={!isLoaded}>
        {data.kind === "report" && !current && <Absent what={`view “${wanted}”`} />}
        {data.kind === "diff" ? <Diff comparison={data} /> : isLoaded && <Body report={data} />}
      </main>
      <footer>weft {data.version} · Point at a number in a table to see all its digits.</footer>
    </ThemeContext.Provider>
  );
}

loadData().then((data) => {
  startRouting();
  startWatchingKeys();
  render(<Page data={data} />, app);
}, giveUp);
