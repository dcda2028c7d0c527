/** The view and the selection live in the address, so that Back works and a link can be shared. */
import { useEffect, useState } from "preact/hooks";

export function link(view: string, selection: Record<string, string | number> = {}): string {
  const entries = Object.entries(selection).map(([key, value]) => [key, String(value)]);
  return `#${new URLSearchParams([["view", view], ...entries]).toString()}`;
}

export function useRoute(): URLSearchParams {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = () => setHash(location.hash);
    follow();
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return new URLSearchParams(hash.slice(1));
}

export function numberIn(route: URLSearchParams, key: string): number | undefined {
  const text = route.get(key) ?? "";
  return /^\d+$/.test(text) ? Number(text) : undefined;
}
