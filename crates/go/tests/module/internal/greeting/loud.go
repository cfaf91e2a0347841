//go:build loud

package greeting

const Word = "HELLO"
