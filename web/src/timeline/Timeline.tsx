import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { FrameDetail } from "../accelerator/FrameDetail";
import type { Report } from "../data";
import { count, counted } from "../format";
import { useKeys } from "../keys";
import { Absent, Card, Legend, Limit } from "../parts/Layout";
import { Here, Leads, Search, wordsOf } from "../parts/Links";
import { fileLink, rowLink, rowName } from "../places";
import { link, useNumber, useText } from "../route";
import { TraceGap } from "../storage/gaps";
import { hasFrame } from "./draw";
import { MarkDetail } from "./MarkDetail";
import { neighbour, type Selection, useNavigation } from "./navigation";
import { KINDS, searched, type Span, type Track, unpackTracks } from "./tracks";
import { Viewport } from "./Viewport";

function Limits({ report, span }: { report: Report; span: Span }) {
  const { timeline, axis } = report;
  const [from, to] = [Math.floor(span[0]) / 1e9, Math.ceil(span[1]) / 1e9];
  return (
    <>
      <TraceGap report={report} />
      {timeline.marks < timeline.intervals && (
        <Limit>
          {count(timeline.intervals)} intervals are drawn as {count(timeline.marks)}: short
          neighbours are merged, and paler the less of their time they fill. A search finds those
          only if they are all of one file. To see a part in full, zoom in on it and make a report
          with{" "}
          <code>{`--time ${from.toFixed(9)}-${to.toFixed(9)}`.replace(/\.?0+(?=-|$)/g, "")}</code>.
        </Limit>
      )}
      {timeline.ranks_per_row > 1 && (
        <Limit>
          Each row has {count(timeline.ranks_per_row)} ranks. <code>weft dump ops</code> and{" "}
          <code>weft convert --to perfetto</code> have each rank apart.
        </Limit>
      )}
      {!axis.is_calendar && (
        <Limit>These jobs ran far apart, so each is drawn from its own start.</Limit>
      )}
      {(axis.from_ns ?? axis.to_ns) !== null && (
        <Limit>
          This is only the part that <code>--time</code> asked for.
        </Limit>
      )}
    </>
  );
}

function Selected({ report, selection: [track, mark] }: { report: Report; selection: Selection }) {
  const isTransfer = ["upload", "download", "copy"].includes(mark.kind) && mark.number >= 0;
  const hasOneRank = report.timeline.ranks_per_row === 1;
  return (
    <>
      <Card title="Selection">
        <MarkDetail mark={mark} track={track} />
        <Leads
          items={[
            !!mark.file && ["Go to the file", fileLink(report, mark.file, track.lane)],
            isTransfer && [
              "Go to the buffer",
              link("accelerator", { buffer: mark.number, process: track.pid }),
            ],
            hasOneRank && [`Go to ${track.names[0]}`, rowLink(report, track.rank, track.pid)],
          ]}
        />
      </Card>
      {hasFrame(mark) && <FrameDetail report={report} frame={mark.number} />}
    </>
  );
}

/** The tracks of the job or the rank that the address names, and what to call that. */
function useOwnTracks(report: Report, tracks: Track[]): [Track[], string | undefined] {
  const [number, rank] = ["job", "rank"].map(useNumber);
  return useMemo(() => {
    if ((number ?? rank) === undefined) return [tracks, undefined];
    const job = report.jobs.find((one) => one.job === (number ?? 0));
    if (!job || (rank ?? 0) >= job.processes) return [[], "a job or rank that is not in this page"];
    const [first, total] = [job.first_rank + (rank ?? 0), rank === undefined ? job.processes : 1];
    const own = tracks.filter(
      (one) => one.rank + report.timeline.ranks_per_row > first && one.rank < first + total,
    );
    return [
      own,
      rank === undefined ? `job ${job.job}` : (own[0]?.names[0] ?? rowName(report, first, 1)),
    ];
  }, [number, rank]);
}

export function Timeline({ report }: { report: Report }): JSX.Element {
  const all = useMemo(() => unpackTracks(report), [report]);
  const kinds = useMemo(
    () => KINDS.filter((kind) => all.some(({ marks }) => marks.some((m) => m.kind === kind))),
    [all],
  );
  const [own, owner] = useOwnTracks(report, all);
  const search = useText("search") ?? "";
  const [tracks, matches] = useMemo(() => {
    const found = searched(own, wordsOf(search));
    return [
      found,
      found.reduce((sum, { marks }) => sum + marks.filter((m) => !m.isDim).length, 0),
    ] as const;
  }, [own, search]);
  const navigation = useNavigation(report, all, owner ? own : undefined);
  const { span, selection, zoom, pan } = navigation;
  const frame = useNumber("frame");
  const step = (way: 1 | -1) => navigation.visit(neighbour(tracks, selection, span, way));
  useKeys({
    "+": () => zoom(0.5),
    "-": () => zoom(2),
    "0": navigation.showAll,
    ArrowLeft: () => pan(-0.2),
    ArrowRight: () => pan(0.2),
    n: () => step(1),
    p: () => step(-1),
  });
  return (
    <>
      {frame !== undefined && !selection && (
        <Absent what={`frame ${frame} by itself on the timeline`}>
          It may be merged with its neighbours, or lie outside the time that was asked for.
        </Absent>
      )}
      <Card
        title="Timeline"
        note="+ and − zoom, as does the wheel, with Ctrl if the rows scroll. Dragging or the arrow keys move. Click for details, or twice to zoom in on something; N and P go to the next and the previous."
        controls={
          <>
            <Search
              id="search"
              label="Search paths, programs and kernels"
              resets={{ middle: null }}
            />
            <div class="choice">
              <button onClick={() => step(-1)}>Previous</button>
              <button onClick={() => step(1)}>Next</button>
              <button onClick={() => zoom(0.5)}>Zoom in</button>
              <button onClick={() => zoom(2)}>Zoom out</button>
              <button onClick={navigation.showAll}>Whole run</button>
            </div>
          </>
        }
      >
        {owner && (
          <Limit>
            Only {owner}
            {own.length === 0 && ", of which nothing was traced"}.{" "}
            <Here to={{ job: null, rank: null, middle: null }}>Show all</Here>
          </Limit>
        )}
        {search && (
          <p class="note" role="status" data-matches={matches}>
            {matches ? `${counted(matches, "mark")} found.` : "Nothing matches."}
          </p>
        )}
        <Viewport tracks={tracks} navigation={navigation} />
        <Legend
          items={[
            ...kinds.map((kind): [string, string] => [kind, kind]),
            ["underlined: failed or unfinished", "bad"],
          ]}
        />
        <Limits report={report} span={span} />
      </Card>
      {selection && <Selected report={report} selection={selection} />}
    </>
  );
}
