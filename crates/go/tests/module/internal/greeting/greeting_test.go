package greeting

import (
	"fmt"
	"testing"
)

func TestWord(t *testing.T) {
	t.Run("quiet", func(t *testing.T) {
		if Word != "hello" {
			t.Errorf("%s is loud", Word)
		}
	})
}

func TestLong(t *testing.T) {
	if testing.Short() {
		t.Skip("it is long")
	}
}

func BenchmarkWord(b *testing.B) {
	for b.Loop() {
		_ = fmt.Sprint(Word)
	}
}

func Example() {
	fmt.Println(len(Word))
	// Output: 5
}
