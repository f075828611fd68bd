package store

import (
	"database/sql"
	"math"
	"slices"
	"strings"

	"patchbay/core/api"
)

const (
	// MaxCalls is how many of the latest calls are kept.
	MaxCalls = 100_000
	// maxPayloadBytes bounds the arguments and results of them all.
	maxPayloadBytes = 64 << 20

	// One transaction takes so many calls, or so many bytes of payloads, and then lets others have their turn.
	callsPerTurn, bytesPerTurn = 4096, 1 << 20
	// callsPerInsert is where a longer statement stops paying for its preparation.
	callsPerInsert = 32

	callColumns = "time, duration, client, server, method, tool, outcome, code, error, request_bytes, response_bytes, resumed"
	// judgementColumns are null for a call under no rules.
	judgementColumns = "verdict, enforced, rule, decision, policy_digest, correlation_id"
)

// AppendCalls gives calls their ids in order, writes them, and deletes the
// oldest beyond the bounds. It returns how many it has written.
func (s *Store) AppendCalls(calls []api.CallDetail) (written int, err error) {
	for written < len(calls) {
		step := firstTurn(calls[written:])
		err := s.db.use(func(db *sql.DB) error {
			return transact(db, func(tx *sql.Tx) error { return writeCalls(tx, step) })
		})
		if err != nil {
			return written, err
		}
		written += len(step)
	}
	return written, nil
}

func firstTurn(calls []api.CallDetail) []api.CallDetail {
	size := 0
	for i := range calls {
		if size += payloadBytes(calls[i].Payload); i == callsPerTurn || size > bytesPerTurn && i > 0 {
			return calls[:i]
		}
	}
	return calls
}

func payloadBytes(p *api.Payload) int {
	if p == nil {
		return 0
	}
	return len(p.Arguments) + len(p.Result)
}

func writeCalls(tx *sql.Tx, calls []api.CallDetail) error {
	whole := len(calls) - len(calls)%callsPerInsert
	for _, part := range [][]api.CallDetail{calls[:whole], calls[whole:]} {
		if err := insertCalls(tx, part); err != nil {
			return err
		}
	}
	if err := writePayloads(tx, calls); err != nil {
		return err
	}
	tooOld := calls[len(calls)-1].ID - MaxCalls
	_, err := tx.Exec("DELETE FROM calls WHERE id <= ?1; DELETE FROM payloads WHERE id <= ?1", tooOld)
	return err
}

// insertCalls takes a multiple of callsPerInsert, or fewer than that.
func insertCalls(tx *sql.Tx, calls []api.CallDetail) error {
	rows := min(len(calls), callsPerInsert)
	if rows == 0 {
		return nil
	}
	// Each value costs the driver time, so the verdicts' columns are left out where no call has one.
	columns, judged := callColumns, slices.ContainsFunc(calls, func(c api.CallDetail) bool { return c.Verdict != "" })
	if judged {
		columns += ", " + judgementColumns
	}
	grouped := slices.ContainsFunc(calls, func(c api.CallDetail) bool { return c.Member != "" })
	if grouped {
		columns += ", member"
	}
	values := "(?" + strings.Repeat(",?", strings.Count(columns, ",")) + ")"
	// OR FAIL spares each statement a journal of its own; a failure rolls all back anyway.
	insert, err := tx.Prepare("INSERT OR FAIL INTO calls (" + columns + ") VALUES " + values + strings.Repeat(","+values, rows-1))
	if err != nil {
		return err
	}
	defer insert.Close()
	var args []any
	for chunk := range slices.Chunk(calls, rows) {
		args = args[:0]
		for i := range chunk {
			if args = appendCall(args, &chunk[i].Call); judged {
				args = appendJudgement(args, &chunk[i].Judgement)
			}
			if grouped {
				args = append(args, chunk[i].Member)
			}
		}
		result, err := insert.Exec(args...)
		if err != nil {
			return err
		}
		last, _ := result.LastInsertId() // The driver always knows.
		for i := range chunk {
			chunk[i].ID = last - int64(rows-1-i)
		}
	}
	return nil
}

// appendCall gives the driver its own types, which it takes without reflection.
func appendCall(args []any, c *api.Call) []any {
	var failure any
	if c.Error != "" {
		failure = c.Error
	}
	return append(args, c.Time.UnixMicro(), int64(math.Round(float64(c.Duration)*1000)), c.Client, c.Server, c.Method, c.Tool,
		string(c.Outcome), int64(c.Code), failure, int64(c.RequestBytes), int64(c.ResponseBytes), c.Resumed)
}

func appendJudgement(args []any, j *api.Judgement) []any {
	if j.Verdict == "" {
		return append(args, nil, nil, nil, nil, nil, nil)
	}
	return append(args, string(j.Verdict), j.Enforced, j.Rule, string(j.Decision), j.PolicyDigest, j.CorrelationID)
}

// writePayloads notes with each how many bytes came before it, so that finding
// those beyond the bound needs no sum over the table.
func writePayloads(tx *sql.Tx, calls []api.CallDetail) error {
	if !slices.ContainsFunc(calls, func(c api.CallDetail) bool { return c.Payload != nil }) {
		return nil
	}
	var position int64
	err := tx.QueryRow(`SELECT coalesce((SELECT position + octet_length(arguments) + octet_length(result)
		FROM payloads ORDER BY id DESC LIMIT 1), 0)`).Scan(&position)
	if err != nil {
		return err
	}
	insert, err := tx.Prepare("INSERT INTO payloads (id, position, arguments_cut, result_cut, arguments, result) VALUES (?,?,?,?,?,?)")
	if err != nil {
		return err
	}
	defer insert.Close()
	for i := range calls {
		if p := calls[i].Payload; p != nil {
			if _, err := insert.Exec(calls[i].ID, position, p.ArgumentsCut, p.ResultCut, p.Arguments, p.Result); err != nil {
				return err
			}
			position += int64(payloadBytes(p))
		}
	}
	_, err = tx.Exec("DELETE FROM payloads WHERE id < (SELECT id FROM payloads WHERE position >= ? ORDER BY id LIMIT 1)", position-maxPayloadBytes)
	return err
}
