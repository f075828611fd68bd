package config

import (
	"fmt"
	"strings"
	"testing"
)

// crowd is a config of servers that each declare some tools, and leaves room for one more.
func crowd(servers, tools int) []byte {
	const tool = `{"name": "tool_%d", "description": "Looks a thing up by its name.", "inputSchema": {"type": "object", "properties": {"name": {"type": "string"}}}}`
	declared, entries := make([]string, tools), make([]string, servers-1)
	for i := range declared {
		declared[i] = fmt.Sprintf(tool, i)
	}
	for i := range entries {
		entries[i] = fmt.Sprintf("    // Number %[1]d.\n"+`    "server-%[1]d": {"command": "npx", "args": ["-y", "@example/server-%[1]d"], "tools": [%[2]s]}`, i, strings.Join(declared, ",\n"))
	}
	return []byte("{\n  \"mcpServers\": {\n" + strings.Join(entries, ",\n") + "\n  }\n}\n")
}

func BenchmarkLargeConfig(b *testing.B) {
	edits := map[string]change{
		"add": adding(RawEntry{"new", []byte(`{"command": "x"}`)}), "disable": switching("server-50", true), "remove": removing("server-50"),
	}
	for _, size := range []struct {
		name string
		data []byte
	}{{"100", crowd(100, 0)}, {"1000", crowd(1000, 0)}, {"1.6MB", crowd(100, 108)}, {"16MB", crowd(1000, 108)}} {
		run := func(name string, work func() error) {
			b.Run(name+"/"+size.name, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if err := work(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		run("parse", func() error { _, err := Parse(size.data); return err })
		for _, name := range []string{"add", "disable", "remove"} {
			run(name, func() error { _, err := rewrite(size.data, edits[name]); return err })
		}
	}
}
