import type { JSX } from "preact";
import { count, counted, duration, size } from "../format";
import type { Mark, Track } from "./tracks";

function title(mark: Mark): string {
  if (mark.count > 1)
    return `${count(mark.count)} merged: ${mark.name || `mostly of the kind “${mark.kind}”`}`;
  if (mark.number < 0 || mark.file) return mark.name;
  if (mark.kind === "frame") return `frame ${mark.number}: ${mark.name}`;
  return `${mark.name} ${mark.kind === "wait" ? "for frame " : "of buffer #"}${mark.number}`;
}

export function MarkDetail({ mark, track }: { mark: Mark; track: Track }): JSX.Element {
  const length = duration(mark.end - mark.start);
  return (
    <div class="mark-detail">
      <b>{title(mark)}</b>
      {mark.file && <div>{mark.file}</div>}
      <div>
        {mark.count > 1 ? `${duration(mark.busy)} within ${length}` : length}, from{" "}
        {(mark.start / 1e9).toFixed(9)} s{mark.bytes > 0 && `; ${size(mark.bytes)}`}
        {mark.file && mark.number >= 0 && ` at offset ${count(mark.number)}`}
      </div>
      {mark.faults > 0 && <div class="bad">{mark.fault || counted(mark.faults, "fault")}</div>}
      <div class="note">{track.names.join(", ")}</div>
    </div>
  );
}
