// The packages errors, math, os, strconv and strings.
package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
)

func main() {
	_, err := strconv.Atoi("12x")
	wrapped := fmt.Errorf("reading: %w", err)
	var failure *strconv.NumError
	fmt.Println(wrapped, errors.Is(wrapped, strconv.ErrSyntax), errors.Is(wrapped, strconv.ErrRange), errors.As(wrapped, &failure), errors.Unwrap(err))
	fmt.Println(failure.Num, strconv.Itoa(-5), strconv.FormatInt(-255, 16), strconv.Quote("a\tb"), strconv.QuoteRune('é'), strconv.FormatFloat(1.0/3, 'f', -1, 32))
	for _, text := range []string{"-128", "128", "0x_1f", "+0b11", "017", "1_", ""} {
		fmt.Println(strconv.ParseInt(text, 0, 8))
	}
	fmt.Println(strconv.ParseFloat("1e999", 64))
	fmt.Println(strconv.ParseFloat("-.5e1", 64))
	fmt.Println(strconv.ParseBool("T"))
	fmt.Println(strconv.Unquote(`"a\n\u00e9\101"`))
	fmt.Println(math.Sqrt(2), math.Pow(1.1, 10), math.Pow(-2, -3), math.Floor(-1.5), math.Round(2.5), math.Mod(7, -3), math.Hypot(3, 4), math.Log2(10), math.Log10(1000))
	fmt.Println(math.Max(1, 2), math.Min(1, math.NaN()), math.Abs(-2), math.Pi, math.MaxFloat32, math.MinInt16, math.IsInf(math.Inf(-1), 0), math.Float64bits(1))
	fmt.Printf("%.10f %.10f\n", math.Sin(1), math.Exp(1))
	fmt.Printf("%q\n", [][]string{strings.Split("a,b,", ","), strings.Split("hé", ""), strings.SplitN("a,b,c", ",", 2), strings.SplitAfter("a,b", ","), strings.Fields(" a\tb  c ")})
	fmt.Println(strings.Join([]string{"a", "b"}, "-"), strings.Repeat("ab", 3), strings.Replace("aaa", "a", "b", 2), strings.ReplaceAll("hé", "", "."), strings.ToUpper("héß"), strings.Title("go is_fun"))
	fmt.Println(strings.Index("chicken", "ken"), strings.LastIndex("go go", "go"), strings.Count("cheese", "e"), strings.ContainsAny("abc", "xc"), strings.EqualFold("Go", "GO"))
	fmt.Println(strings.TrimSpace(" a \n"), strings.Trim("¡hi!", "!¡"), strings.TrimSuffix("a.go", ".go"), strings.NewReplacer("<", "&lt;", ">", "&gt;").Replace("<b>"))
	var builder strings.Builder
	fmt.Fprintf(&builder, "%03d", 7)
	builder.WriteRune('é')
	fmt.Fprintln(os.Stdout, builder.String(), builder.Len(), len(os.Args), os.Getenv("NO_SUCH_VARIABLE") == "")
	os.Setenv("SOME", "value")
	fmt.Println(os.LookupEnv("SOME"))
	fmt.Println(os.LookupEnv("NO_SUCH_VARIABLE"))
	fmt.Fprintln(os.Stderr, "leaving")
	defer fmt.Println("never")
	os.Exit(3)
}
