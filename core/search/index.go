// Package search lets a model find tools by what they do, in place of reading them all.
package search

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"sync"

	_ "modernc.org/sqlite" // The driver, which has FTS5.

	"patchbay/core/wire"
)

// Tool is a tool under its name on /mcp.
type Tool struct {
	Name, Server string
	Definition   wire.Value
}

// Index ranks tools. The zero value is ready, and holds nothing until the first Find.
type Index struct {
	mu     sync.Mutex
	db     *sql.DB
	rows   map[string]row
	closed bool
}

type row struct {
	id         int64
	definition wire.Value
}

const (
	schema = `CREATE VIRTUAL TABLE tools USING fts5(exposed UNINDEXED, name, server, description, parameters, tokenize = 'porter unicode61')`
	// The weights are those of the columns, in order.
	ranking = `SELECT exposed FROM tools WHERE tools MATCH ? ORDER BY bm25(tools, 0, 4, 2, 1, 0.5), exposed LIMIT ?`
)

// Find returns at most limit of the tools, the best match first. Any text is a
// query. Only the tools that differ from those of the last Find are indexed anew.
func (x *Index) Find(ctx context.Context, tools []Tool, query string, limit int) ([]Tool, error) {
	expression := matchExpression(query)
	if expression == "" || len(tools) == 0 {
		return nil, nil
	}
	byName := make(map[string]Tool, len(tools))
	for _, tool := range tools {
		byName[tool.Name] = tool
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// The database lives in its one connection, which database/sql would discard on a cancellation.
	ctx = context.WithoutCancel(ctx)
	var found []Tool
	err := x.updateLocked(ctx, byName)
	if err == nil {
		found, err = x.rankLocked(ctx, byName, expression, limit)
	}
	if err != nil || x.closed {
		x.releaseLocked()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot search the tools: %w", err)
	}
	return found, nil
}

// Close frees the index. A Find that comes late still works, and keeps nothing.
func (x *Index) Close() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.closed = true
	x.releaseLocked()
}

func (x *Index) releaseLocked() {
	if x.db != nil {
		_ = x.db.Close() // Nothing in it is to be saved.
	}
	x.db, x.rows = nil, nil
}

func (x *Index) openLocked(ctx context.Context) (err error) {
	if x.db, err = sql.Open("sqlite", ":memory:"); err != nil {
		return err
	}
	x.db.SetMaxOpenConns(1)
	x.rows = map[string]row{}
	_, err = x.db.ExecContext(ctx, schema)
	return err
}

func (x *Index) updateLocked(ctx context.Context, tools map[string]Tool) error {
	if x.db == nil {
		if err := x.openLocked(ctx); err != nil {
			return err
		}
	}
	isCurrent := func(r row, tool Tool) bool { return bytes.Equal(r.definition, tool.Definition) }
	if maps.EqualFunc(x.rows, tools, isCurrent) {
		return nil
	}
	tx, err := x.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	for name, old := range x.rows {
		if isCurrent(old, tools[name]) {
			continue
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM tools WHERE rowid = ?`, old.id); err != nil {
			return err
		}
		delete(x.rows, name)
	}
	for name, tool := range tools {
		if _, indexed := x.rows[name]; indexed {
			continue
		}
		if x.rows[name], err = insert(ctx, tx, tool); err != nil {
			return err
		}
	}
	return tx.Commit()
}

func insert(ctx context.Context, tx *sql.Tx, tool Tool) (row, error) {
	text := textOf(tool)
	result, err := tx.ExecContext(ctx, `INSERT INTO tools VALUES (?, ?, ?, ?, ?)`, tool.Name, text.name, text.server, text.description, text.parameters)
	if err != nil {
		return row{}, err
	}
	id, err := result.LastInsertId()
	return row{id, tool.Definition}, err
}

func (x *Index) rankLocked(ctx context.Context, tools map[string]Tool, expression string, limit int) (found []Tool, err error) {
	rows, err := x.db.QueryContext(ctx, ranking, expression, limit)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var name string
		if err := rows.Scan(&name); err != nil {
			return nil, err
		}
		found = append(found, tools[name])
	}
	return found, rows.Err()
}
