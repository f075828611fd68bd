package api

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// How many calls one answer holds unless the filter says, and at most.
const (
	DefaultCalls = 100
	MaxCalls     = 1000
)

// CallFilter picks the calls that meet all of its conditions. The zero value picks all.
type CallFilter struct {
	Client, Server, Tool string
	// Outcomes, unless empty, holds the call's.
	Outcomes []Outcome
	// Since is the earliest Time, and Until the first that is too late.
	Since, Until time.Time
	// Text stands in the call's client, server, tool or error, with A to Z in either case.
	Text string
	// Before is an ID that the call's is lower than.
	Before int64
	// Limit is how many of the latest to return. An export has none.
	Limit int
}

// Query returns the filter as ParseCallFilter reads it.
func (f CallFilter) Query() url.Values {
	query := url.Values{}
	set := func(key, value string, given bool) {
		if given {
			query.Add(key, value)
		}
	}
	for key, text := range f.texts() {
		set(key, *text, *text != "")
	}
	for _, outcome := range f.Outcomes {
		query.Add("outcome", string(outcome))
	}
	set("since", f.Since.Format(time.RFC3339Nano), !f.Since.IsZero())
	set("until", f.Until.Format(time.RFC3339Nano), !f.Until.IsZero())
	set("before", strconv.FormatInt(f.Before, 10), f.Before != 0)
	set("limit", strconv.Itoa(f.Limit), f.Limit != 0)
	return query
}

func (f *CallFilter) texts() map[string]*string {
	return map[string]*string{"client": &f.Client, "server": &f.Server, "tool": &f.Tool, "text": &f.Text}
}

// ParseCallFilter reads a URL's query. Its error says what to write instead.
func ParseCallFilter(query url.Values) (f CallFilter, err error) {
	for key, text := range f.texts() {
		*text = query.Get(key)
	}
	if f.Outcomes, err = ParseOutcomes(query["outcome"]); err != nil {
		return f, err
	}
	for key, moment := range map[string]*time.Time{"since": &f.Since, "until": &f.Until} {
		if query.Has(key) && moment.UnmarshalText([]byte(query.Get(key))) != nil {
			return f, fmt.Errorf("%s must be a time such as 2026-01-02T15:04:05Z", key)
		}
	}
	if f.Before, err = strconv.ParseInt(cmp.Or(query.Get("before"), "0"), 10, 64); err != nil || f.Before < 0 {
		return f, fmt.Errorf("before must be the id of a call, not %q", query.Get("before"))
	}
	if f.Limit, err = strconv.Atoi(cmp.Or(query.Get("limit"), "0")); err != nil || f.Limit < 0 || f.Limit > MaxCalls {
		return f, fmt.Errorf("limit must be a number of calls, up to %d; an export holds any number", MaxCalls)
	}
	return f, nil
}

// AnyFailure stands for all of Failures in a filter.
const AnyFailure = "failed"

// ParseOutcomes reads outcomes, each alone or several with commas between.
func ParseOutcomes(lists []string) (outcomes []Outcome, err error) {
	for word := range strings.FieldsFuncSeq(strings.Join(lists, ","), func(r rune) bool { return r == ',' || r == ' ' }) {
		switch {
		case word == AnyFailure:
			outcomes = append(outcomes, Failures...)
		case slices.Contains(Outcomes, Outcome(word)):
			outcomes = append(outcomes, Outcome(word))
		default:
			return nil, fmt.Errorf("there is no outcome %q; choose from %s, or %s for any error", word, strings.Trim(fmt.Sprint(Outcomes), "[]"), AnyFailure)
		}
	}
	slices.Sort(outcomes)
	return slices.Compact(outcomes), nil
}
