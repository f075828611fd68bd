package daemon

import (
	"context"
	"errors"
)

func (d *Daemon) diagnose(context.Context) (string, error) { return "", errors.ErrUnsupported }
