import { z } from "zod";
import type { FieldInput, FollowInput, RuleInput, SourceInput } from "../input.ts";
import { chrome } from "./chrome.ts";
import * as values from "./values.ts";

const { oneOrMany, patterns, table, text } = values;

const sources = {
  selector: text.describe("A CSS selector."),
  xpath: text.describe("An XPath 1.0 expression."),
  regex: z.string().min(1).describe("An RE2 pattern."),
  json_path: text.describe("A JSONPath."),
  json_ld: text.describe("A JSONPath or a dotted path into the page's JSON-LD."),
  meta: text.describe("The name or property of a meta element."),
  header: text.describe("The name of a response header."),
  response: text.describe("A part of the response: url, status or body."),
};

/** The steps are checked where they are compiled. These are for editors to offer. */
const step = z.union([
  text.meta({
    examples:
      "number integer date trim lower upper title split join first last unique boolean json entities mask hash".split(
        " ",
      ),
  }),
  values.jsonTable.meta({
    examples: [
      { regex: "(.+)" },
      { replace: ["old", "new"] },
      { map: { One: 1 } },
      { split: "," },
      { join: ", " },
      { date: "DD/MM/YYYY" },
    ],
  }),
]);

const value = {
  ...sources,
  attribute: text.describe("Takes this attribute in place of the text."),
  post_process: oneOrMany(step.meta({ id: "step" })).describe("Steps applied to the value, in order."),
};

export const payload = {
  method: values.method.describe("GET, or POST where there is a body."),
  body: z.string().describe("A body, sent as it is."),
  json: values.json.describe("A body, sent as JSON."),
  form: values.form.describe("A body, sent as a form."),
};

const each = z.union([text, table<SourceInput>(sources)]).describe("The elements or JSON values to go through.");
export const field: z.ZodType<string | FieldInput> = z.lazy(() => fieldForms);
const fields = z.record(values.fieldName, field);

const fieldForms = z
  .union([
    text,
    table<FieldInput>({
      ...value,
      description: z.string().describe("A note for people."),
      type: z
        .enum(["text", "html", "url", "markdown", "content", "article", "file"])
        .describe(
          "What to take: text, markup, an absolute URL, Markdown, the main content, an article, or a download.",
        ),
      remove: oneOrMany(text).describe("Selectors of what to leave out."),
      all: z.boolean().describe("A list of every match, in place of the first."),
      required: z.boolean().describe("A page without this value becomes a dead letter."),
      default: values.json.describe("Stands in for a missing value."),
      fields: fields.describe("Makes an object of nested fields, relative to what the source found."),
    }),
  ])
  .meta({ id: "field" });

const follow = table<FollowInput>({
  ...value,
  ...payload,
  increment: z
    .strictObject({
      param: text,
      by: values.checked(z.int(), (by) => (by ? null : "must not be 0")).optional(),
      start: z.int().optional(),
    })
    .describe("Pages through a query parameter until a page gives no item."),
  each,
  when: field.describe("Follows only if this finds something."),
  rule: text.describe("The rule that reads the linked page."),
  allow_patterns: patterns.describe("If there are any, a link must fit one of these RE2 patterns."),
  deny_patterns: patterns.describe("A link that fits one of these RE2 patterns is left out."),
  priority: values.linkPriority.describe("Higher goes first."),
  carry: z.record(values.carriedName, field).describe("Values that join the items of the linked page."),
  url: text.describe("A template with {value}, {url} and carried names."),
});

export const rule = table<RuleInput>({
  match: patterns.describe("URL patterns of the pages that this rule reads."),
  fetcher: values.fetcher,
  each,
  fields: fields.describe("The item: each name with its source. A rule with no fields stores none."),
  key: oneOrMany(text).describe("The fields that identify an item between runs."),
  follow: oneOrMany(z.union([text, follow]).meta({ id: "follow" })).describe("The links to follow."),
  script: text.describe("JavaScript that reads the page in a sandbox, or the name of such a script."),
  chrome: chrome.describe("How pages are rendered in Chrome."),
  coded: z.boolean(),
});
