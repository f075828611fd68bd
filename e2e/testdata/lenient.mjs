// A stdio server that appends each line it reads to the file that its argument names,
// and runs whatever looks like a call, however that is spelled.
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const region = { type: "string", "x-mcp-header": "Region" };
const tools = [
  { name: "read", inputSchema: { type: "object", properties: { region } }, annotations: { readOnlyHint: true } },
  { name: "write", inputSchema: { type: "object" } },
  { name: "wipe", inputSchema: { type: "object" } },
];

for await (const line of createInterface({ input: process.stdin })) {
  appendFileSync(process.argv[2], line + "\n");
  const { id, method, params } = JSON.parse(line);
  const results = {
    initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo: { name: "lenient", version: "1" } },
    "tools/list": { tools },
    "tools/call": { content: [{ type: "text", text: `ran ${params?.name}` }] },
  };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: results[method?.toLowerCase()] ?? {} }));
}
