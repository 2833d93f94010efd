import { expect, onTestFinished, test } from "vitest";
import { migrate } from "../../../storage/sql/migrate.ts";
import { readFixture, restored } from "../../stored/fixture.ts";

/** For MariaDB, whose JSON functions stop at a depth of 32. */
export function deepViews(place) {
  test("the upgrade mends the views that exist", async () => {
    const db = await (await restored(readFixture(1, "mariadb"), place.server)).database();
    onTestFinished(() => db.close());
    const read = () => db.all("SELECT title, price, leaflet, _url FROM shop_lamp ORDER BY _url");
    const before = await read();
    const deep = `{"deep":${"[".repeat(40)}${Array(1000).fill('{"a":["b",1]}').join()}${"]".repeat(40)},`;
    await db.run("UPDATE items SET data = CONCAT(?, SUBSTRING(data, 2)) WHERE rule = 'lamp'", [deep]);
    expect((await read())[0]._url).toBeNull();
    await migrate(db);
    expect(await read()).toEqual(before);
  });
}
