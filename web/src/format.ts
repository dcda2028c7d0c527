/** Numbers as people read them. Sizes and times have three digits, as in `weft info`. */

const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

function scaled(amount: number, step: number, units: string[]): string {
  let unit = 0;
  for (; amount >= step - 0.5 && unit < units.length - 1; unit++) amount /= step;
  const decimals = unit === 0 || amount >= 100 ? 0 : amount >= 10 ? 1 : 2;
  return `${decimals ? amount.toFixed(decimals) : grouped.format(amount)} ${units[unit]}`;
}

export const count = (value: number): string => grouped.format(value);

export const size = (bytes: number): string =>
  scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);

export function duration(ns: number): string {
  const seconds = ns / 1e9;
  if (seconds < 1000) return scaled(ns, 1000, ["ns", "µs", "ms", "s"]);
  const [unit, size] =
    seconds < 7200 ? ["min", 60] : seconds < 48 * 3600 ? ["h", 3600] : ["days", 86400];
  const value = seconds / size;
  return `${value.toFixed(value >= 100 ? 0 : value >= 10 ? 1 : 2)} ${unit}`;
}

export function percent(share: number): string {
  if (share > 0 && share < 0.001) return "<0.1%";
  if (share > 0.999 && share < 1) return ">99.9%";
  return `${(100 * share).toFixed(share === 0 || share === 1 ? 0 : 1)}%`;
}

export function counted(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;
}

export function date(ns: number): string {
  const moment = new Date(ns / 1e6);
  return ns && !isNaN(moment.getTime())
    ? `${moment.toISOString().slice(0, 19).replace("T", " ")} UTC`
    : "unknown";
}

/** Labels the ticks of a time axis in one unit, with as many digits as tell them apart. */
export function timeTicks(end: number, step: number): (ns: number) => string {
  const power = Math.max(0, Math.min(3, Math.floor(Math.log10(Math.max(end, 1)) / 3)));
  const unit = 1000 ** power;
  const decimals = Math.max(0, Math.min(9, Math.ceil(-Math.log10(step / unit) - 1e-9)));
  return (ns) => `${(ns / unit).toFixed(decimals)} ${["ns", "µs", "ms", "s"][power]}`;
}

/** Round sizes for an axis: a step that is a power of two. */
export function sizeTicks(low: number, high: number, wanted: number): number[] {
  const step = 2 ** Math.max(0, Math.ceil(Math.log2((high - low) / wanted || 1)));
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

export const roundSize = (bytes: number): string => size(bytes).replace(/\.0+ |(\.\d)0 /, "$1 ");

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** Never cuts within a number, which would then read as another. */
export function shortened(text: string, length: number): string {
  if (text.length <= length) return text;
  const kept = text.slice(0, Math.max(0, length - 1));
  const isInNumber = /^[.,]?\d/.test(text.slice(kept.length));
  return `${isInNumber ? kept.replace(/\d[\d.,]*$/, "") : kept}…`;
}

export const baseName = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

/** A counter in its unit, which Darshan's names tell. */
export function counterText(name: string, value: number): string {
  if (name.includes("VARIANCE"))
    return `${value.toPrecision(3)} ${name.endsWith("TIME") ? "s²" : "B²"}`;
  if (/_F_|_TIME$|_TIMESTAMP$/.test(name)) return duration(value * 1e9);
  return /_BYTES?(_|$)/.test(name) ? size(value) : count(value);
}
