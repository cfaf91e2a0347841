// Package os has the program's arguments, its environment and its standard files.
package os

import (
	"errors"
	"runtime"
)

const (
	PathSeparator     = '/'
	PathListSeparator = ':'
	DevNull           = "/dev/null"
)

var (
	Args = arguments()

	Stdin  = &File{0, "/dev/stdin"}
	Stdout = &File{1, "/dev/stdout"}
	Stderr = &File{2, "/dev/stderr"}

	ErrInvalid    = errors.New("invalid argument")
	ErrPermission = errors.New("permission denied")
	ErrExist      = errors.New("file already exists")
	ErrNotExist   = errors.New("file does not exist")
	ErrClosed     = errors.New("file already closed")

	endOfFile = errors.New("EOF")
)

func arguments() []string {
	all := make([]string, runtime.argumentCount())
	for index := range all {
		all[index] = runtime.argument(index)
	}
	return all
}

func Exit(status int) { runtime.exit(status) }

// The variables that the program has set, or as nil removed.
var changed = map[string]*string{}

func LookupEnv(name string) (string, bool) {
	if value, ok := changed[name]; value != nil {
		return *value, true
	} else if ok {
		return "", false
	}
	return runtime.environment(name)
}

func Getenv(name string) string {
	value, _ := LookupEnv(name)
	return value
}

func Setenv(name, value string) error {
	changed[name] = &value
	return nil
}

func Unsetenv(name string) error {
	changed[name] = nil
	return nil
}

type File struct {
	number int
	name   string
}

func (f *File) Name() string { return f.name }
func (f *File) Fd() uintptr  { return uintptr(f.number) }

// Sync has nothing to do, since no output is held back.
func (f *File) Sync() error { return nil }

func (f *File) Write(bytes []byte) (int, error) { return f.WriteString(string(bytes)) }

func (f *File) WriteString(text string) (int, error) {
	if f == nil {
		return 0, ErrInvalid
	}
	mark := runtime.mark()
	runtime.put(text)
	if runtime.flush(f.number, mark) < 0 {
		return 0, errors.New("write " + f.name + ": failed")
	}
	return len(text), nil
}

func (f *File) Read(buffer []byte) (int, error) {
	switch count := runtime.readFile(f.number, buffer); {
	case count < 0:
		return 0, errors.New("read " + f.name + ": failed")
	case count == 0 && len(buffer) > 0:
		return 0, endOfFile
	default:
		return count, nil
	}
}
