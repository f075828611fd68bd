package oauth

import (
	"cmp"
	"context"
	"errors"
)

// Rename hands an entry's login to a name that no entry has. commit, which
// renames the entry, runs while both names hold the login and neither can renew
// it: a refresh token may be good only once. If it fails, the login stays where it was.
func (all *Accounts) Rename(ctx context.Context, from, to string, commit func() error) error {
	old, next := all.account(from), all.account(to)
	return old.inTurn(ctx, func() error {
		if old.record.Load() == nil {
			if err := old.read(ctx); err != nil {
				return err
			}
		}
		login := cmp.Or(old.unsaved, old.record.Load())
		if login.Version == 0 {
			return commit()
		}
		return next.inTurn(ctx, func() error {
			if err := next.save(ctx, login); err != nil {
				return err
			}
			if err := commit(); err != nil {
				return errors.Join(err, next.forget(ctx))
			}
			if old.forget(ctx) != nil {
				// The rename stands. The copy that stays in the store must at least not be used.
				old.unsaved = nil
				old.record.Store(&record{})
			}
			return nil
		})
	})
}
