import { expect, test } from "vitest";
import { shop } from "./master.ts";
import { startShared } from "./members.ts";

const ACME = { tenant: "acme", name: "shop" };
const numbers = ({ body }) => body.versions.map(({ version }) => version);

test("a script is checked, saved in versions, pinned and deleted", async () => {
  const { acme } = await startShared();
  for (const text of ["\uFEFFreturn 1", "return 1", "return `${HOME}`"]) await acme("PUT /api/scripts/a.js", text);
  expect((await acme("GET /api/scripts/a.js")).body).toMatchObject({ version: 2, text: "return `${HOME}`" });
  expect((await acme("GET /api/scripts/a.js@1")).body).toMatchObject({ name: "a.js", text: "return 1" });
  expect((await acme("GET /api/scripts/a.js@3")).body.message).toBe('there is no version 3 of a script "a.js"');
  expect((await acme("PUT /api/scripts/a.js", "\nreturn )")).body.message).toMatch(/line 2: SyntaxError/);
  expect((await acme("PUT /api/scripts/a.js", " ")).body.message).toBe("the script is empty");
  expect((await acme("PUT /api/scripts/a@2", "return 1")).body.message).toMatch(/^name:/);
  expect(numbers(await acme("GET /api/scripts/a.js/versions"))).toEqual([2, 1]);
  expect([numbers(await acme("GET /api/scripts")), numbers(await acme("GET /api/templates"))]).toEqual([[2], []]);
  await acme("DELETE /api/scripts/a.js");
  expect((await acme("GET /api/scripts/a.js@1")).status).toBe(404);
});

test("a task extends a template before a task of that name, through other templates and pins", async () => {
  const { acme, store } = await startShared();
  await acme("POST /api/tasks?start=false", shop({ name: "base", max_pages: 9 }));
  for (const pages of [1, 2]) await acme("PUT /api/templates/base", `MaxPages = ${pages}\ncookie = "a=hush"`);
  await acme("PUT /api/templates/more", { extends: "base@1", max_depth: 4, request_body: { password: "hush" } });
  const extend = async (name) => {
    await acme("POST /api/tasks?start=false", shop({ extends: name }));
    return (await store.tasks.get(ACME)).definition;
  };
  expect(await extend("base")).toMatchObject({ max_pages: 2, cookie: "a=hush" });
  expect(await extend("more")).toMatchObject({ max_pages: 1, max_depth: 4 });
  expect(await extend("shop@1")).toMatchObject({ max_pages: 2 });
  expect((await acme("GET /api/templates/base")).body.definition).toEqual({ max_pages: 2, cookie: "***" });
  expect((await acme("GET /api/templates/more")).body.definition.request_body).toEqual({ password: "***" });
});

test("a template is checked as far as a part can be", async () => {
  const { acme } = await startShared();
  const save = async (part, name = "base") => (await acme(`PUT /api/templates/${name}`, part)).body;
  expect(await save({ rules: { list: { follow: [{ selector: "a", rule: "elsewhere" }] } } })).toMatchObject({
    version: 1,
  });
  await save({ extends: "base" }, "child");
  for (const [part, message] of [
    [{ max_dept: 1 }, /max_dept.*max_depth/],
    [{ rate_limit: "fast" }, /not a rate/],
    [{ rules: { page: { fields: { title: "h1[" } } } }, /rules\.page\.fields\.title/],
    [{ hooks: { pre_request: "return (" } }, /^hooks\.pre_request: line 1/],
    [{ cookie: "***" }, /^cookie:/],
    [{ extends: "absent" }, /no saved template or task/],
    [{ extends: "child" }, /"base" extends itself/],
    [{ output_path: "out.csv" }, /^output\.path:/],
    [{ seeds_file: "urls.txt" }, /^seeds_file:/],
  ])
    expect((await save(part)).message).toMatch(message);
});

test("a rollback saves the old definition anew, and may start it", async () => {
  const { acme, store } = await startShared();
  for (const max_pages of [1, 2]) await acme("POST /api/tasks?start=false", shop({ max_pages, cookie: "a=hush" }));
  expect((await acme("GET /api/tasks/shop/versions/1")).body.definition).toMatchObject({ max_pages: 1, cookie: "***" });
  const rollBack = async (request) => (await acme("POST /api/tasks/shop/rollback", request)).body;
  expect(await rollBack({ version: 1 })).toMatchObject({ version: 3, run: null });
  const { version, run } = await rollBack({ version: 1, start: true });
  expect([version, await store.runs.definition(run.run_id)]).toEqual([3, shop({ max_pages: 1, cookie: "a=hush" })]);
  expect((await rollBack({ version: 9 })).message).toBe('task "shop" has no version 9; its latest is 3');
  expect((await rollBack({})).message).toMatch(/^version:/);
  expect(numbers(await acme("GET /api/tasks/shop/versions?cursor=3"))).toEqual([2, 1]);
});
