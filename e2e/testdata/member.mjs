// A server whose tool "work" notes each call in a ledger before it answers.
// With HOLD set it answers none, until it has been started a second time.
import { appendFileSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const { NAME, LEDGER, HOLD } = process.env;
const holds = HOLD && !readFileSync(LEDGER, "utf8").includes(` ${NAME}\n`);
const send = (id, body) => console.log(JSON.stringify({ jsonrpc: "2.0", id, ...body }));

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (method === "initialize") {
    send(id, { result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: NAME, version: "1" } } });
  } else if (method === "tools/list") {
    send(id, { result: { tools: [{ name: "work", inputSchema: { type: "object" } }] } });
  } else if (method === "tools/call") {
    appendFileSync(LEDGER, `${params.arguments.job} ${NAME}\n`);
    if (!holds) setTimeout(send, 20, id, { result: { content: [{ type: "text", text: NAME }] } });
  } else if (id !== undefined) {
    send(id, { result: {} });
  }
}
