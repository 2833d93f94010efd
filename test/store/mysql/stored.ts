import { expect, test } from "vitest";
import { askAgain } from "../../stored/answers.ts";
import { fixtureVersions, readFixture, recordedIn, restored } from "../../stored/fixture.ts";

/** For MySQL, whose tables differ from MariaDB's only in the name of their collation. */
export function stored(place) {
  test.each(fixtureVersions())("the stored fixture of version %i answers as it did", async (version) => {
    const files = readFixture(version, "mariadb");
    const dump = Buffer.from(files["crawler.sql"]).toString().replaceAll("utf8mb4_nopad_bin", "utf8mb4_0900_bin");
    const copy = await restored({ ...files, "crawler.sql": Buffer.from(dump) }, place.server);
    const recorded = recordedIn(files);
    expect((await askAgain(copy, recorded)).answers).toMatchObject(recorded.answers);
  });
}
