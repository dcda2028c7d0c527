/** Unpacks the page's data. Its large parts wait until a view needs them. */
import { useLayoutEffect, useState } from "preact/hooks";
import type { Comparison, Report } from "./data";

/** In the order of src/report/report.c. */
const PARTS = ["timeline", "tables"] as const;
export type Part = (typeof PARTS)[number];

const texts = (document.getElementById("data")?.textContent ?? "").split(".");

async function unpack(text: string | undefined): Promise<object> {
  const packed = atob(text ?? "");
  const bytes = new Uint8Array(packed.length);
  for (let i = 0; i < packed.length; i++) bytes[i] = packed.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return (await new Response(stream).json()) as object;
}

export const loadData = (): Promise<Report | Comparison> =>
  unpack(texts.at(-1)) as Promise<Report | Comparison>;

/** Whether the data has that part yet. */
export function usePart(
  data: object,
  part: Part | undefined,
  onError: (error: unknown) => void,
): boolean {
  const [, setLatest] = useState<Part>();
  const isLoaded = !part || part in data;
  useLayoutEffect(() => {
    if (isLoaded) return;
    unpack(texts[PARTS.indexOf(part)]).then((more) => {
      Object.assign(data, more);
      setLatest(part);
    }, onError);
  }, [part]);
  return isLoaded;
}
