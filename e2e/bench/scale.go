package main

import (
	"fmt"
	"io"
)

// maxGrowth is how much a cost may grow with ten times the work.
const maxGrowth = 10

// finding is a row of a table that has Patchbay alone.
type finding struct {
	name, figure, goal string
	met                bool
}

// withinMillis judges the median of some figures. With none it is unknown.
func withinMillis(name string, figures []float64, limit float64) finding {
	f := finding{name: name, figure: unknown, goal: fmt.Sprintf("at most %g ms", limit)}
	if len(figures) > 0 {
		f.figure, f.met = fmt.Sprintf("%.1f ms", median(figures)), median(figures) <= limit
	}
	return f
}

// growth judges the cost of ten times the work against the cost of the work.
func growth(name string, once, tenfold []float64, unit string) finding {
	f := finding{name: name, figure: unknown, goal: fmt.Sprintf("at most %dx", maxGrowth)}
	if len(once) > 0 && len(tenfold) > 0 && median(once) > 0 {
		from, to := median(once), median(tenfold)
		f.figure, f.met = fmt.Sprintf("%.1fx: %.1f to %.1f %s", to/from, from, to, unit), to <= maxGrowth*from
	}
	return f
}

func (f finding) cells() []string {
	verdict := "no"
	if f.figure == unknown {
		verdict = unknown
	} else if f.met {
		verdict = "yes"
	}
	return []string{f.name, f.figure, f.goal, verdict}
}

// reportFindings prints a Markdown table. A missed target is shown, and is no error.
func reportFindings(w io.Writer, title string, rounds int, findings []finding) error {
	fmt.Fprintf(w, "\n%s of %d rounds.\n\n", title, rounds)
	var rows [][]string
	for _, f := range findings {
		rows = append(rows, f.cells())
	}
	return printTable(w, []string{"", "Patchbay", "target", "met"}, rows)
}
