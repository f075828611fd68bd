// Command echo is the benchmark's MCP server. It does as little as it can, and
// over stdio answers in the order of the requests.
package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"log"
	"os"

	"patchbay/e2e/bench/workload"
)

const pipeBuffer = 64 << 10

func main() {
	tools := flag.Int("tools", workload.Tools, "how many tools to list")
	starts := flag.String("starts", "", "a `file` that grows by one byte at each start")
	overHTTP := flag.Bool("http", false, "serve on loopback until stdin closes, and print the address")
	flag.Parse()

	s := newServer(*tools)
	err := countStart(*starts)
	if err == nil && *overHTTP {
		err = s.serveHTTP(os.Stdin, os.Stdout)
	} else if err == nil {
		err = s.serveStdio(os.Stdin, os.Stdout)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		log.Fatal(err)
	}
}

func countStart(path string) error {
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(".")
	return errors.Join(err, file.Close())
}

func (s *server) serveStdio(stdin io.Reader, stdout io.Writer) error {
	in, out := bufio.NewReaderSize(stdin, pipeBuffer), bufio.NewWriterSize(stdout, pipeBuffer)
	for {
		line, err := readLine(in)
		if err != nil {
			return err
		}
		var r request
		if err := json.Unmarshal(line, &r); err != nil {
			return err
		}
		if r.ID != nil {
			s.answer(out, &r)
		}
		if in.Buffered() == 0 {
			if err := out.Flush(); err != nil {
				return err
			}
		}
	}
}

// readLine copies only a line that is longer than the buffer.
func readLine(in *bufio.Reader) ([]byte, error) {
	line, err := in.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return line, err
	}
	line = bytes.Clone(line)
	rest, err := in.ReadBytes('\n')
	return append(line, rest...), err
}
