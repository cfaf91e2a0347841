// Package testdeps gives the package testing what it cannot import. Profiles, coverage and fuzzing
// are left out; a fuzz target runs on the inputs that its code adds.
package testdeps

import (
	"errors"
	"internal/testlog"
	"io"
	"os"
	"reflect"
	"regexp"
	"testing"
	"time"
)

type TestDeps struct{ Path string }

type entry = testing.corpusEntry

var patterns = map[string]*regexp.Regexp{}

func unsupported(what string) error { return errors.New(what + " is not supported by lindworm-go") }

func (TestDeps) MatchString(pattern, name string) (bool, error) {
	if patterns[pattern] == nil {
		compiled, err := regexp.Compile(pattern)
		if err != nil {
			return false, err
		}
		patterns[pattern] = compiled
	}
	return patterns[pattern].MatchString(name), nil
}

func (deps TestDeps) ImportPath() string                     { return deps.Path }
func (TestDeps) ModulePath() string                          { return "" }
func (TestDeps) SetPanicOnExit0(panics bool)                 { testlog.SetPanicOnExit0(panics) }
func (TestDeps) StartCPUProfile(io.Writer) error             { return unsupported("profiling") }
func (TestDeps) StopCPUProfile()                             {}
func (TestDeps) WriteProfileTo(string, io.Writer, int) error { return unsupported("profiling") }
func (TestDeps) StartTestLog(io.Writer)                      {}
func (TestDeps) StopTestLog() error                          { return unsupported("a log of the tests' files") }
func (TestDeps) RunFuzzWorker(func(entry) error) error       { return unsupported("fuzzing") }
func (TestDeps) ResetCoverage()                              {}
func (TestDeps) SnapshotCoverage()                           {}

func (TestDeps) CoordinateFuzzing(time.Duration, int64, time.Duration, int64, int, []entry, []reflect.Type, string, string) error {
	return unsupported("fuzzing")
}

func (TestDeps) ReadCorpus(folder string, _ []reflect.Type) ([]entry, error) {
	if saved, _ := os.ReadDir(folder); len(saved) > 0 {
		return nil, unsupported("the corpus in " + folder)
	}
	return nil, nil
}

func (TestDeps) CheckCorpus(values []any, types []reflect.Type) error {
	for index, value := range values {
		if len(values) != len(types) || reflect.TypeOf(value) != types[index] {
			return errors.New("the types of an entry of the corpus are not those of the fuzz target")
		}
	}
	return nil
}

func (TestDeps) InitRuntimeCoverage() (string, func(string, string) (string, error), func() float64) {
	return "", nil, nil
}
