// The API of `unplan serve`.

import type { Hit, Source, Table } from "./types";

const TOKEN = "unplan-token";

export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
    readonly help?: string,
  ) {
    super(message);
  }
}

export function setToken(token: string) {
  sessionStorage.setItem(TOKEN, token);
}

async function call<T>(path: string, query: object, body?: object): Promise<T> {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const headers = new Headers(body && { "Content-Type": "application/json" });
  const token = sessionStorage.getItem(TOKEN);
  if (token) headers.set("Authorization", `Bearer ${token}`);
  // A relative address, so that the page also works below a proxy's prefix.
  const response = await fetch(`api/v1/${path}?${new URLSearchParams(given)}`, {
    method: body ? "POST" : "GET",
    headers,
    body: body && JSON.stringify(body),
  }).catch(() => {
    throw new ApiError("the server does not answer", 0, "Check that `unplan serve` is still running.");
  });
  if (response.ok) return response.json();
  const { error, help } = await response.json().catch(() => ({ error: response.statusText }));
  throw new ApiError(error, response.status, help);
}

export const server: Source = {
  overview: () => undefined,
  search: async (q) => (await call<{ items: Hit[] }>("search", { q })).items,
  view: (query) => call("view", query),
  path: (query) => call("path", query),
  table: (name, period) => call("table", { name, ...period }),
};

export interface Analysis {
  tree: string;
  tables: Table[];
  warnings: string[];
}

export const postPlan = (request: { plan: string; schema: string; job?: string; store?: boolean }) =>
  call<Analysis>("plans", {}, request);
