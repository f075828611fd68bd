// Probe is an MCP server that tells what it can see and do, for a scratch image.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

func main() {
	if err := misbehave(os.Getenv("MISBEHAVE")); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	s := server.NewMCPServer("probe", "1")
	for name, tool := range tools {
		s.AddTool(mcp.NewTool(name), func(_ context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return mcp.NewToolResultText(tool(call.GetString("of", ""))), nil
		})
	}
	stubborn := slices.Contains(os.Args, "stubborn")
	if stubborn {
		signal.Ignore(syscall.SIGTERM, syscall.SIGPIPE)
	}
	_ = server.NewStdioServer(s).Listen(context.Background(), os.Stdin, os.Stdout)
	if stubborn {
		time.Sleep(time.Hour)
	}
}

var tools = map[string]func(of string) string{
	"env": os.Getenv,
	"args": func(string) string {
		text, _ := json.Marshal(os.Args)
		return string(text)
	},
	"read": func(path string) string {
		text, _ := os.ReadFile(path)
		return string(text)
	},
	"write": func(path string) string { return fmt.Sprint(os.WriteFile(path, []byte("written"), 0o600)) },
	"interfaces": func(string) (names string) {
		all, _ := net.Interfaces()
		for _, one := range all {
			if one.Flags&net.FlagUp != 0 {
				names += one.Name
			}
		}
		return names
	},
}

// misbehave runs into one part of the lock-down.
func misbehave(how string) error {
	switch how {
	case "write":
		return os.WriteFile("/state", nil, 0o600)
	case "dial":
		_, err := net.Dial("tcp", "127.0.0.1:5432") // A database that it takes to be on the host.
		return err
	case "allocate":
		const size = 256 << 20
		return fmt.Errorf("got %d bytes", len(slices.Repeat([]byte{1}, size)))
	case "spawn":
		const copies = 64
		for range copies {
			if _, err := os.StartProcess(os.Args[0], []string{os.Args[0], "stubborn"}, &os.ProcAttr{Env: []string{}}); err != nil {
				return err
			}
		}
	}
	return nil
}
