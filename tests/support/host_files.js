// The tests of the file tools, which must pass alike on this machine and over SSH.
import assert from "node:assert/strict";

/** A seeded source of whole numbers below a bound. */
const randomFrom = (seed) => (bound) => (seed = (seed * 48271) % 2147483647) % bound;

/**
 * `root` is the account's home and the machine's only root, with a folder `outside` beside it and `own` as toolhost's own inside it.
 * `sh` runs a script in it as the same account. `admin` is never asked, `operator` too, and `asked` always.
 */
export async function testFiles(t, { root, own, sh, admin, operator, asked }) {
  const at = (name) => `${root}/${name}`;

  await t.test("nothing leads out of the roots, or to toolhost's own files", async () => {
    await sh(`echo hidden-word > ../outside/secret; ln -s ../outside out; ln -s ../outside/secret link
      ln -s ../outside/new dangling; echo hidden-word > ${own}/note; echo text > inside`);
    for (const path of ["../outside/secret", "out/secret", "link", "missing/../../outside/secret"].map(at)) {
      await admin.refuses("read_file", { path }, /outside the roots/);
      await admin.refuses("copy_file", { path, to: at("copy") }, /outside the roots/);
      await admin.refuses("set_permissions", { path, mode: "777" }, /outside the roots/);
    }
    await admin.refuses("write_file", { path: at("out/new"), content: "x" }, /outside the roots/);
    await admin.refuses("write_file", { path: at("dangling"), content: "x", overwrite: true }, /outside|no regular/);
    await admin.refuses("move_file", { path: at("inside"), to: at("out/new") }, /outside the roots/);
    await admin.refuses("list_files", { path: at("out") }, /outside the roots/);
    await admin.refuses("read_file", { path: "inside" }, /starts? (it )?with \//i);
    await admin.refuses("read_file", { path: at(`${own}/note`) }, /toolhost's own/);
    await admin.refuses("copy_file", { path: at(own.split("/")[0]), to: at("copy") }, /toolhost's own/);
    await admin.refuses("delete_file", { path: root, permanent: true }, /holds a root/);
    assert.deepEqual((await admin.call("search_files", { path: root, text: "hidden-word" })).matches, []);
    assert.deepEqual((await admin.call("find_files", { path: root, name: "note" })).entries, []);
    assert.doesNotMatch(JSON.stringify(await admin.call("find_largest", { path: root, limit: 200 })), /note(?!":)/);

    assert.equal((await admin.call("stat_file", { path: at("link") })).link_target, "../outside/secret");
    await admin.call("delete_file", { path: at("out"), permanent: true });
    assert.equal(await sh("ls ../outside"), "secret\n");
  });

  await t.test("a folder that is swapped for a link during calls lets nothing out", async () => {
    await sh(`mkdir race; echo plain > race/secret; touch racing
      (while [ -e racing ]; do mv -T race real; ln -sT ../outside race; rm race; mv -T real race; done; touch raced
      ) > /dev/null 2>&1 &`);
    const call = (name, args) => admin.peer.call(name, { machine: admin.machine, ...args });
    for (let round = 0; round < 12; round++) {
      assert.doesNotMatch(JSON.stringify(await call("read_file", { path: at("race/secret") })), /hidden-word/);
      await call("edit_file", { path: at("race/secret"), old_text: "\n", new_text: "!\n" });
    }
    assert.equal(await sh("rm racing; until [ -e raced ]; do sleep 0.05; done; cat ../outside/*"), "hidden-word\n");
  });

  await t.test("any name and any text stay as they are", async () => {
    const random = randomFrom(8);
    const pieces = [" ", "'", '"', "$(echo x)", "-", "\\", "*", "é", "\n", "\t", "%s", ";", "[a]"];
    for (let round = 0; round < 5; round++) {
      const name = Array.from({ length: 5 }, () => pieces[random(pieces.length)]).join("");
      const path = at(`odd/${name}/${name}`);
      await admin.call("write_file", { path, content: name });
      await admin.call("move_file", { path, to: `${path}2` });
      assert.equal((await admin.call("read_file", { path: `${path}2` })).content, name);
      assert.equal((await admin.call("list_files", { path: at(`odd/${name}`) })).entries[0].name, `${name}2`);
    }
    const path = at("escapes/a\n%0A%25%\n%%250A");
    await admin.call("write_file", { path, content: "x" });
    assert.equal((await admin.call("find_files", { path: at("escapes"), name: "a" })).entries[0].path, path);
    assert.equal((await admin.call("find_largest", { path: at("escapes") })).largest[0].path, path);
  });

  await t.test("writes keep mode, line ends, a BOM and foreign bytes", async () => {
    const path = at("app.ini");
    await sh(String.raw`printf '\357\273\277a=1\r\nb=1\r\ncaf\351\r\n' > app.ini; chmod 640 app.ini`);
    const bytes = async () => atob((await admin.call("read_file", { path, base64: true })).content);
    assert.match(await asked.card("edit_file", { path, old_text: "b=1", new_text: "b=2" }), /-b=1\n.*\+b=2\n/);
    await admin.refuses("edit_file", { path, old_text: "=1", new_text: "" }, /more than once/);
    await admin.refuses("edit_file", { path, old_text: "z", new_text: "" }, /is not in/);
    await operator.call("edit_file", { path, old_text: "1\nb", new_text: "2\nc=1\nb" });
    await operator.call("edit_file", { path, old_text: "=1", new_text: "=3", all: true });
    assert.equal(await bytes(), "\xef\xbb\xbfa=2\r\nc=3\r\nb=3\r\ncaf\xe9\r\n");
    await admin.refuses("write_file", { path, content: "x" }, /overwrite=true/);
    await admin.call("write_file", { path, content: "x\ny\n", overwrite: true });
    assert.equal(await bytes(), "\xef\xbb\xbfx\r\ny\r\n");
    assert.equal((await admin.call("stat_file", { path })).mode, "640");
    await operator.call("set_permissions", { path, mode: "600" });
    assert.equal(await sh("stat -c %a app.ini; ls -A | grep -c toolhost- || :"), "600\n0\n");
  });

  await t.test("an edit mixes no encodings", async () => {
    await sh(String.raw`printf 'a=caf\351\n' > latin; printf 'a\0=\0' > utf16`);
    await admin.refuses("edit_file", { path: at("latin"), old_text: "a=", new_text: "é=" }, /is not UTF-8/);
    await admin.refuses("edit_file", { path: at("utf16"), old_text: "a", new_text: "bb" }, /encoding=utf-16le/);
  });

  await t.test("a search finds the same lines with a BOM, CRLF or Latin-1", async () => {
    await sh(String.raw`mkdir saved; printf '\357\273\277port=1\r\ncost=$^\r\n' > saved/windows
      printf 'town=Z\374rich\n' > saved/latin`);
    const lines = async (text, args) =>
      (await admin.call("search_files", { path: at("saved"), text, ...args })).matches.map((match) => match.text);
    for (const regex of ["^port=1$", "(^port=[^$]$|^none)"])
      assert.deepEqual(await lines(regex, { regex: true }), ["port=1"]);
    for (const regex of ["=\\$\\^$", "=[$][$^]$", "\\Q=$^\\E$"])
      assert.deepEqual(await lines(regex, { regex: true }), ["cost=$^"]);
    assert.deepEqual(await lines("TOWN", { ignore_case: true }), ["town=Z\ufffdrich"]);
  });

  await t.test("a file of 4 MiB can be edited, and a larger one is refused", async () => {
    await sh("{ echo first; yes line; } | head -c 4194304 > big");
    const edit = { path: at("big"), old_text: "first", new_text: "FIRST" };
    await admin.call("edit_file", edit);
    assert.equal(await sh("head -n 1 big; wc -c < big; echo >> big"), "FIRST\n4194304\n");
    await admin.refuses("edit_file", edit, /larger than 4 MiB/);
  });

  await t.test("edits at the same time lose nothing", async () => {
    const lines = Array.from({ length: 4 }, (_, i) => `key${i}=old\n${"filler\n".repeat(8)}`);
    await admin.call("write_file", { path: at("shared"), content: lines.join("") });
    const edit = (_, i) => admin.call("edit_file", { path: at("shared"), old_text: `${i}=old`, new_text: `${i}=new` });
    await Promise.all(lines.map(edit));
    assert.equal(await sh("grep -c new shared"), "4\n");
  });

  await t.test("an operator cannot write code", async () => {
    await sh("echo x > tool; chmod +x tool; echo x > plain; mkdir repo repo/.git; ln -sf plain .profile");
    const calls = [
      ["write_file", { path: at(".zshrc"), content: "x" }],
      ["write_file", { path: at("a.service"), content: "x" }],
      ["edit_file", { path: at("tool"), old_text: "x", new_text: "y" }],
      ["edit_file", { path: at(".profile"), old_text: "x", new_text: "y" }],
      ["move_file", { path: at("plain"), to: at("bin/ls") }],
      ["copy_file", { path: at("tool"), to: at("other") }],
      ["move_file", { path: at("repo"), to: at("other") }],
      ["set_permissions", { path: at("plain"), mode: "755" }],
      ["delete_file", { path: at("plain"), permanent: true }],
    ];
    for (const [name, args] of calls) await operator.refuses(name, args, /destructive call that needs the admin role/);
  });

  await t.test("only an admin reaches the login's keys", async () => {
    await sh("mkdir -p .ssh; echo private-word > .ssh/id");
    const search = { path: root, text: "private-word" };
    await operator.refuses("read_file", { path: at(".ssh/id") }, /needs the admin role/);
    await operator.refuses("copy_file", { path: at(".ssh/id"), to: at("id") }, /needs the admin role/);
    assert.deepEqual((await operator.call("search_files", search)).matches, []);
    assert.equal((await admin.call("search_files", search)).matches.length, 1);
  });

  await t.test("a file is read by lines, by bytes and from its end", async () => {
    await sh(`seq 20000 > lines; truncate -s 5G huge; printf '\\nlast but one\\nlast\\n' >> huge
      yes é | tr -d '\\n' | head -c 30000 > wide; : > empty; mkfifo pipe`);
    const read = (name, args) => admin.call("read_file", { path: at(name), ...args });
    assert.equal((await read("lines", { start_line: 19000, lines: 2 })).content, "19000\n19001\n");
    assert.equal((await read("huge", { tail: 2 })).content, "last but one\nlast\n");
    assert.equal((await read("empty", { tail: 2 })).content, "");
    for (const name of ["lines", "wide"]) {
      let text = "";
      for (let page = { more: true, next_offset: 0 }; page.more; text += page.content) {
        page = await read(name, { offset: page.next_offset, lines: 100000 });
      }
      assert.equal(
        text,
        name === "wide" ? "é".repeat(15000) : Array.from({ length: 20000 }, (_, i) => `${i + 1}\n`).join(""),
      );
    }
    await admin.refuses("read_file", { path: at("huge") }, /binary/);
    await admin.refuses("read_file", { path: at("pipe") }, /no regular file/);
    await sh("rm huge");
  });

  await t.test("listing and searching page through all that grep finds", async () => {
    await sh(`mkdir -p tree/sub; for i in $(seq 10 39); do printf 'one\\nNeedle %s' $i > tree/f$i.txt; done
      seq 100000 | sed '$s/$/ needle/' > tree/sub/long.log; printf 'needle\\0' > tree/binary`);
    const path = at("tree");
    assert.equal((await admin.all("list_files", "entries", { path, limit: 12 })).length, 32);
    assert.deepEqual(
      (await admin.call("find_files", { path, name: "*.LOG" })).entries[0].path,
      at("tree/sub/long.log"),
    );
    const search = async (args) =>
      (await admin.all("search_files", "matches", { path, limit: 12, ...args })).map(
        (m) => `${m.path}:${m.line}:${m.text}`,
      );
    const grep = async (options) => (await sh(`grep -rnI ${options} ${path}`)).trim().split("\n").sort();
    assert.deepEqual((await search({ text: "needle", ignore_case: true })).sort(), await grep("-i needle"));
    assert.deepEqual(await search({ text: "^9999\\d$", regex: true }), await grep("'^9999[0-9]$'"));
    assert.deepEqual(await search({ text: "Needle 1", name: "*2.txt" }), [`${path}/f12.txt:2:Needle 12`]);
    await admin.refuses("search_files", { path, text: "(", regex: true }, /missing \)/);
    const { largest } = await admin.call("find_largest", { path, limit: 2 });
    assert.deepEqual(largest.map((entry) => entry.path).sort(), [`${path}/sub`, `${path}/sub/long.log`]);
  });

  await t.test("copy, move, delete and restore overwrite nothing", async () => {
    await operator.call("make_folder", { path: at("a/b") });
    await operator.call("write_file", { path: at("a/b/file"), content: "kept" });
    await operator.call("copy_file", { path: at("a"), to: at("c") });
    await operator.refuses("move_file", { path: at("a"), to: at("c") }, /exists already/);
    await operator.refuses("copy_file", { path: at("a"), to: at("a/b/a") }, /lies inside/);
    const { trash_id } = await operator.call("delete_file", { path: at("a") });
    await operator.call("move_file", { path: at("c"), to: at("a") });
    await operator.refuses("restore_file", { trash_id }, /exists already/);
    await operator.call("restore_file", { trash_id, to: at("d") });
    assert.equal(await sh("cat a/b/file d/b/file"), "keptkept");

    await operator.call("delete_file", { path: at("d/b/file") });
    assert.deepEqual(
      (await admin.all("list_trash", "items")).map((item) => item.path),
      [at("d/b/file")],
    );
    await admin.call("empty_trash");
    assert.deepEqual(await admin.all("list_trash", "items"), []);
    assert.equal(await sh("ls -A .toolhost-trash d/b"), ".toolhost-trash:\n\nd/b:\n");
  });
}
