// A server and its client over loopback, another program, and a signal.
package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go http.Serve(listener, http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		shout := exec.Command("tr", "a-z", "A-Z")
		shout.Stdin = in.Body
		out.Write(must(shout.Output()))
	}))
	client := http.Client{Transport: new(http.Transport)}
	answer := must(client.Post("http://"+listener.Addr().String(), "text/plain", strings.NewReader("over loopback")))
	fmt.Println(answer.Status, string(must(io.ReadAll(answer.Body))))

	// The read blocks in the kernel, and the goroutine that ends it still runs.
	var pipe [2]int
	syscall.Pipe(pipe[:])
	go syscall.Write(pipe[1], []byte("late"))
	fmt.Println(must(syscall.Read(pipe[0], make([]byte, 8))))

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGUSR1)
	syscall.Kill(os.Getpid(), syscall.SIGUSR1)
	fmt.Println(<-signals)
}
