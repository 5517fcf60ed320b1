// The file tools lose no other program's write, and write back no mask and no lossy decoding: here and over SSH.
import assert from "node:assert/strict";
import { appendFileSync, chmodSync, closeSync, openSync, readdirSync, readFileSync, writeSync } from "node:fs";
import { after, describe, test } from "node:test";
import { makeFileTarget, readText } from "./support/host_targets.js";
import { noSshd, startSshd } from "./support/sshd.js";

const sshd = await startSshd();
after(() => sshd?.stop());

const SECRET = "QZJXKVWQZJXK";
const SECRET_LETTERS = /[QZJXKVW]/;
const encoders = {
  "utf-8": (text) => Buffer.from(text),
  "utf-16le": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  "utf-16be": (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
};

/** Every page of a file, from `offset` 0 on. */
async function readPages(host, args) {
  const pages = [await host.call("read_file", args)];
  while (pages.at(-1).more) pages.push(await host.call("read_file", { ...args, offset: pages.at(-1).next_offset }));
  return pages;
}

for (const [title, server] of [
  ["on this machine", undefined],
  ["over SSH", sshd],
]) {
  describe(title, { skip: title === "over SSH" && noSshd }, () => {
    async function startTarget(t, secrets = {}, options = {}) {
      const target = makeFileTarget(t, server, options);
      for (const [name, value] of Object.entries(secrets)) await target.storeSecret(name, value);
      return { ...target, host: await target.startServer() };
    }

    test("a file that another program has open for writing is not replaced", async (t) => {
      const { host, createFile, directory } = await startTarget(t);
      const path = createFile("log", "level=1\n");
      const edit = { path, old_text: "level=1", new_text: "level=2" };
      const writer = openSync(path, "a");
      await host.refuses("edit_file", edit, /another process has it open for writing/);
      await host.refuses("write_file", { path, content: "", overwrite: true }, /open for writing/);
      writeSync(writer, "later\n");
      closeSync(writer);
      await host.call("edit_file", edit);
      assert.deepEqual([readText(path), readdirSync(directory)], ["level=2\nlater\n", ["log"]]);
    });

    test("no line is lost of a program that reopens the file for each", async (t) => {
      const { host, createFile } = await startTarget(t);
      const path = createFile("log", "level=\n");
      let lines = "";
      const timer = setInterval(() => {
        const line = `line ${lines.length}\n`;
        appendFileSync(path, line);
        lines += line;
      }, 2);
      let header = "level=";
      try {
        for (let round = 0; round < 3; round++) {
          const edit = { machine: host.machine, path, old_text: "level=", new_text: "level=+" };
          const result = await host.peer.call("edit_file", edit);
          if (result.isError) assert.match(result.content[0].text, /another process|just changed/);
          else header += "+";
        }
      } finally {
        clearInterval(timer);
      }
      assert.deepEqual(readText(path).split("\n").sort(), `${header}\n${lines}`.split("\n").sort());
    });

    test("a read says that it masked, and the mask is not written back", async (t) => {
      const { host, createFile } = await startTarget(t, { database: SECRET });
      const original = `user=a\npassword=${SECRET}\n`;
      const path = createFile("app.conf", original);
      const { content, masked, note } = await host.call("read_file", { path });
      assert.deepEqual([content, masked], ["user=a\npassword=[masked]\n", true]);
      assert.match(note, /stored secret.*edit_file/);
      assert.equal((await host.call("read_file", { path, lines: 1 })).masked, undefined);

      const reason = /holds a stored secret/;
      await host.refuses("write_file", { path, content: content.replace("=a", "=b"), overwrite: true }, reason);
      await host.refuses("edit_file", { path, old_text: SECRET, new_text: "[masked]" }, reason);
      await host.refuses("edit_file", { path, old_text: "user=a", new_text: "password=[masked]" }, reason);
      await host.refuses("edit_file", { path, old_text: content, new_text: "x" }, /stands for a stored secret/);
      await host.refuses("edit_file", { path, old_text: "password=Q", new_text: "password=Q " }, /is not in/);
      assert.equal(readText(path), original);

      await host.call("edit_file", { path, old_text: "user=a", new_text: "user=Z" });
      await host.call("edit_file", { path, old_text: "Z", new_text: "b", all: true });
      assert.equal(readText(path), `user=b\npassword=${SECRET}\n`);
      await host.call("write_file", { path, content: "password=another\n", overwrite: true });
      await host.refuses("write_file", { path, content: "password=[masked]\n", overwrite: true }, /has a real value/);
    });

    test("a file that really has the text of the mask stays editable", async (t) => {
      const { host, createFile, directory } = await startTarget(t, { database: SECRET });
      const path = createFile("manual", "shown: [masked]\n");
      assert.equal((await host.call("read_file", { path })).masked, undefined);
      await host.call("write_file", { path, content: "shown: [masked]!\nagain: [masked]\n", overwrite: true });
      await host.call("edit_file", { path, old_text: "[masked]!", new_text: "[masked] [masked]" });
      assert.equal(readText(path), "shown: [masked] [masked]\nagain: [masked]\n");
      assert.match((await host.call("write_file", { path: `${directory}/new`, content: "[masked]" })).note, /literal/);

      const both = createFile("both", `# shown as [masked]\nkey=${SECRET}\n`);
      await host.call("edit_file", { path: both, old_text: "as [masked]", new_text: "only as [masked]" });
      await host.refuses("write_file", { path: both, content: "key=[masked]\n", overwrite: true }, /stored secret/);
      assert.equal(readText(both), `# shown only as [masked]\nkey=${SECRET}\n`);
    });

    test("no offset, encoding or base64 returns a part of a secret", async (t) => {
      const { host, createFile } = await startTarget(t, { short: "QZJX", accented: "KVWé€K" });
      for (const [encoding, encode] of Object.entries(encoders)) {
        const bytes = encode("a=QZJX;\n");
        const path = createFile(encoding, bytes);
        assert.equal((await host.call("read_file", { path })).content, "a=[masked];\n");
        const exact = await host.call("read_file", { path, base64: true });
        assert.deepEqual([Buffer.from(exact.content, "base64"), exact.masked], [encode("a=[masked];\n"), true]);
        for (let offset = 1; offset <= bytes.length + 1; offset++) {
          assert.doesNotMatch((await host.call("read_file", { path, offset })).content, SECRET_LETTERS);
          const { content } = await host.call("read_file", { path, offset, base64: true });
          assert.doesNotMatch(atob(content), SECRET_LETTERS);
        }
      }
      const path = createFile("windows", Buffer.from("a=KVW\xe9\x80K;", "latin1"));
      assert.equal((await host.call("read_file", { path })).content, "a=[masked];");
      const wide = createFile("no-bom", Buffer.from("a=QZJX", "utf16le"));
      assert.doesNotMatch(atob((await host.call("read_file", { path: wide, base64: true })).content), SECRET_LETTERS);
    });

    test("no page, line range or tail splits a secret", async (t) => {
      const key = "QQQQ\nZZZZ\nJJJJ";
      const { host, createFile } = await startTarget(t, { database: SECRET, key });
      const line = `${SECRET}-`.repeat(4000);
      const path = createFile("one-line", line);
      const expected = line.replaceAll(SECRET, "[masked]");
      assert.equal((await readPages(host, { path })).map((page) => page.content).join(""), expected);
      assert.equal(
        (await readPages(host, { path, base64: true })).map((page) => atob(page.content)).join(""),
        expected,
      );
      assert.match((await host.call("read_file", { path, tail: 1 })).content, /^-?(\[masked\]-)+$/);

      const lines = createFile("lines", `first\n${key}\nlast\n`);
      const read = async (args) => (await host.call("read_file", { path: lines, ...args })).content;
      assert.equal(await read({ lines: 2 }), "first\n[masked]\n");
      assert.equal(await read({ start_line: 3, lines: 1 }), "[masked]\n");
      assert.equal(await read({ tail: 2 }), "[masked]\nlast\n");
    });

    test("a search neither shows nor spells out a part of a secret", async (t) => {
      const key = "-----BEGIN KEY-----\nZZZZ\nJJJJ";
      const { host, createFile, directory } = await startTarget(t, { database: SECRET, key });
      const padding = "-".repeat(6000);
      createFile(
        "a",
        `${key}\ncut${"-".repeat(290)}${SECRET}\nfar${padding}=${SECRET}\n${`p=${SECRET}\n`.repeat(3)}Q\n`,
      );
      createFile("b", "-----BEGIN KEY-----\nanother key\n");
      const search = async (text, args) =>
        (await host.all("search_files", "matches", { path: directory, text, ...args })).map(
          (match) => `${match.path.at(-1)}:${match.line}:${match.text.replace(/-{20,}/, "-")}`,
        );
      assert.deepEqual(await search("^[^p]", { regex: true, name: "a" }), [
        ...["a:1:[masked]", "a:2:[masked]", "a:3:[masked]"],
        ...["a:4:cut-[masked", "a:5:far-", "a:9:Q"],
      ]);
      assert.deepEqual(await search("=QZ"), []);
      assert.deepEqual(await search("Q", { limit: 1 }), ["a:9:Q"]);
      assert.deepEqual(await search("BEGIN KEY"), ["b:1:-----BEGIN KEY-----"]);
      assert.equal((await search(SECRET)).length, 5);
    });

    test("an approval's diff is decoded, and masks a secret of several lines", async (t) => {
      const key = "QQQQ\nZZZZ";
      const { host, createFile } = await startTarget(t, { key }, { policy: { approval: "always" } });
      const path = createFile("wide", encoders["utf-16le"](`${key}\ncafé=1\n`));
      const prompt = await host.card("edit_file", { path, old_text: "=1", new_text: "=2" });
      assert.match(prompt, /\[masked\]\n.* \[masked\]\n.*-café=1\n.*\+café=2/);
    });

    test("UTF-16 is read as text, and keeps its byte order when it is written back", async (t) => {
      const { host, createFile } = await startTarget(t);
      for (const encoding of ["utf-16le", "utf-16be"]) {
        const encode = encoders[encoding];
        const path = createFile(encoding, encode("上\u0a05=1\r\ncafé=😀\r\nend\r\n"));
        const read = (args) => host.call("read_file", { path, ...args });
        const page = await read();
        assert.deepEqual([page.content, page.encoding], ["上\u0a05=1\r\ncafé=😀\r\nend\r\n", encoding]);
        const second = await read({ start_line: 2, lines: 1 });
        assert.equal(second.content, "café=😀\r\n");
        assert.equal((await read({ offset: second.next_offset })).content, "end\r\n");
        assert.equal((await read({ start_line: 9 })).content, "");
        await host.call("write_file", { path, content: page.content.replace("=1", "=2"), overwrite: true });
        await host.call("edit_file", { path, old_text: "😀\nend", new_text: "ü\nEnd" });
        assert.deepEqual(readFileSync(path), encode("上\u0a05=2\r\ncafé=ü\r\nEnd\r\n"));
      }
      const long = "😀".repeat(20000);
      const pages = await readPages(host, { path: createFile("long", encoders["utf-16le"](long)) });
      assert.equal(pages.map((page) => page.content).join(""), long);
    });

    test("a file in an encoding that it does not name is written only with `encoding`", async (t) => {
      const { host, createFile } = await startTarget(t);
      const original = Buffer.from("town=Zürich\nport=1\n", "latin1");
      const path = createFile("latin", original);
      const write = (content, args) => ({ path, content, overwrite: true, ...args });
      const lossy = await host.call("read_file", { path });
      assert.match(lossy.note, /not UTF-8.*encoding=/);
      await host.refuses("write_file", write(lossy.content), /is not UTF-8.*encoding=/);
      await host.refuses("write_file", write("town=Zürich\n"), /is not UTF-8/);
      const encoding = "windows-1252";
      await host.refuses("write_file", write(lossy.content, { encoding }), /has no character "\ufffd"/);
      await host.refuses("edit_file", { path, old_text: "ü", new_text: "ő", encoding }, /has no character "ő"/);
      assert.deepEqual(readFileSync(path), original);

      const { content } = await host.call("read_file", { path, encoding });
      await host.call("write_file", write(content.replace("=1", "=2"), { encoding }));
      await host.call("edit_file", { path, old_text: "Zürich", new_text: "Genève €", encoding });
      assert.equal(readFileSync(path, "latin1"), "town=Genève \x80\nport=2\n");

      const wide = createFile("no-bom", Buffer.from("a=1\n", "utf16le"));
      await host.refuses("write_file", write("a=2\n", { path: wide }), /is binary.*encoding=utf-16le/);
      await host.call("write_file", write("a=2\n", { path: wide, encoding: "utf-16le" }));
      assert.equal(readFileSync(wide, "utf16le"), "a=2\n");
      const broken = createFile("lone-surrogate", encoders["utf-16le"]("a\ud800b"));
      assert.match((await host.call("read_file", { path: broken })).note, /not valid utf-16le/);
      await host.refuses("write_file", write("a\ufffdc", { path: broken }), /not valid utf-16le/);
    });

    test("mixed line ends survive a read and a write", async (t) => {
      const { host, createFile } = await startTarget(t);
      const path = createFile("mixed", "a=1\r\nb=1\nc=1\n");
      const { content } = await host.call("read_file", { path });
      await host.call("write_file", { path, content: content.replace("c=1", "c=2"), overwrite: true });
      assert.equal(readText(path), "a=1\r\nb=1\nc=2\n");
    });
  });
}

describe("over SSH, with programs that a test has wrapped", { skip: noSshd }, () => {
  /** `wrappers` has shell scripts by name, which the machine finds before its own programs. */
  async function startWrappedTarget(t, wrappers) {
    const programs = makeFileTarget(t, sshd);
    for (const [name, script] of Object.entries(wrappers))
      chmodSync(programs.createFile(name, `#!/bin/sh\n${script}\n`), 0o755);
    const { port } = await sshd.another(`SetEnv=PATH=${programs.directory}:/usr/bin:/bin`);
    const target = makeFileTarget(t, sshd, { machine: { port } });
    const path = target.createFile("file", "a=1\n");
    return { ...target, path, host: await target.startServer(), edit: { path, old_text: "a=1", new_text: "a=2" } };
  }
  /** Runs `script` once, between the last check and the rename. */
  const beforeRename = (script) => ({ mv: `if mkdir "$0.ran" 2>/dev/null; then ${script}; fi; exec /bin/mv "$@"` });

  test("a line that is appended after the last check is kept", async (t) => {
    const { host, path, edit, directory } = await startWrappedTarget(t, beforeRename("echo late >> file"));
    await host.call("edit_file", edit);
    assert.deepEqual([readText(path), readdirSync(directory)], ["a=2\nlate\n", ["file"]]);
  });

  test("a file that is overwritten after the last check is restored", async (t) => {
    const { host, path, edit, directory } = await startWrappedTarget(t, beforeRename("echo other > file"));
    await host.refuses("edit_file", edit, /is not in/);
    assert.deepEqual([readText(path), readdirSync(directory)], ["other\n", ["file"]]);
  });

  test("without perl, a writer of the same account is still found", async (t) => {
    const { host, path, edit } = await startWrappedTarget(t, { perl: "exit 127" });
    const writer = sshd.start(
      "runuser",
      "-u",
      sshd.user,
      "--",
      "sh",
      "-c",
      'exec 3>>"$0"; echo open >&2; cat >&3',
      path,
    );
    await writer.printed(/open/);
    await host.refuses("edit_file", edit, /open for writing/);
    writer.stdin.end("later\n");
    await writer.ended();
    await host.call("edit_file", edit);
    assert.equal(readText(path), "a=2\nlater\n");
  });
});
