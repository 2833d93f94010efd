import { MASK, mapCredentials } from "../../engine/secrets/written.ts";
import type { JsonObject } from "../../spider/json.ts";
import { refuse } from "../../spider/task/problem.ts";
import type { RequestReport } from "../reports.ts";

/** A definition that is fit to show. */
export function masked(definition: JsonObject): JsonObject {
  return mapCredentials(definition, () => MASK);
}

/** The ledger keeps a written credential in a URL, since the request is made from it. */
export function hideInReports(reports: RequestReport[], hide: (text: string) => string): RequestReport[] {
  return reports.map((report) => {
    const { url, final_url, detail, path } = report;
    return { ...report, url: hide(url), final_url: hide(final_url), detail: hide(detail), path: path.map(hide) };
  });
}

/** A definition that was shown and is sent back would put the mask in the place of its credentials. */
export function refuseMasks(definition: JsonObject): void {
  mapCredentials(definition, (value, _name, path) =>
    value === MASK
      ? refuse(path, `${MASK} stands for a credential that was not shown; give the credential itself`)
      : value,
  );
}
