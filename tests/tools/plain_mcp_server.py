"""A stdio MCP server that uses no library. It is single-threaded, as many are. Argument: a file that must exist."""

import base64
import io
import json
import os
import sys
import time

import PIL.Image

if sys.argv[1:] and not os.path.exists(sys.argv[1]):
    sys.exit("database is down")
TOOLS = {"echo": {}, "shot": {}, "block": {}, "files.delete": {}, "list_calls": {"StartTime<": {"type": "string"}}}
ODD = [
    {"name": "mistyped", "inputSchema": {"type": "object"}, "outputSchema": {"type": "object", "required": ["a"]}},
    {"name": "either", "inputSchema": {"type": "object", "anyOf": [{"properties": {name: {}}} for name in "ab"]}},
    {"name": "crash", "inputSchema": {"type": "object"}},
]
for line in sys.stdin:
    m = json.loads(line)
    if "id" not in m:
        continue
    out = {"error": {"code": -32601, "message": "no"}}
    if m["method"] == "initialize":
        out = {
            "result": {
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "raw", "version": "1"},
            }
        }
    elif m["method"] == "tools/list":
        out = {
            "result": {
                "tools": [{"name": n, "inputSchema": {"type": "object", "properties": p}} for n, p in TOOLS.items()]
                + ODD
            }
        }
    elif m["method"] == "tools/call":
        name = m["params"]["name"]
        out = {"result": {"content": [{"type": "text", "text": f"ran {name} {m['params'].get('arguments') or {}}"}]}}
        if name == "crash":
            sys.exit("Error: database is locked\n    at main (index.js:1)\nNode.js v20")
        if name == "block":
            time.sleep(30)
        if name == "shot":
            PIL.Image.new("RGB", (50, 50)).save(d := io.BytesIO(), "PNG")
            out["result"]["isError"] = True
            out["result"]["content"].append(
                {"type": "image", "mimeType": "image/png", "data": base64.b64encode(d.getvalue()).decode()}
            )
    print(json.dumps({"jsonrpc": "2.0", "id": m["id"]} | out), flush=True)
