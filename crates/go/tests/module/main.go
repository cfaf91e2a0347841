package main

import (
	"embed"
	"fmt"
	"io/fs"

	"example.com/sample/internal/greeting"
	"example.com/shout"
)

//go:embed files
var files embed.FS

//go:embed files/a.txt
var first string

func main() {
	second, _ := files.ReadFile("files/deep/b.txt")
	names, _ := fs.Glob(files, "files/*")
	fmt.Printf("%s %d %q %q %v\n", greeting.Word, shout.Shared(), first, second, names)
}
