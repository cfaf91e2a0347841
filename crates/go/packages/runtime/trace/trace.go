// Package trace has the annotations of Go's own, which do nothing while no trace is taken. None can be.
package trace

import (
	"context"
	"errors"
	"io"
)

func Start(io.Writer) error { return errors.New("runtime/trace is not supported by lindworm-go") }
func Stop()                 {}
func IsEnabled() bool       { return false }

type (
	Task   struct{}
	Region struct{}
)

func NewTask(parent context.Context, _ string) (context.Context, *Task) { return parent, new(Task) }
func StartRegion(context.Context, string) *Region                       { return new(Region) }
func WithRegion(_ context.Context, _ string, work func())               { work() }
func Log(context.Context, string, string)                               {}
func Logf(context.Context, string, string, ...any)                      {}
func (*Task) End()                                                      {}
func (*Region) End()                                                    {}
