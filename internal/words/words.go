// Package words helps to write messages for people.
package words

import "fmt"

// Count writes a number with a noun whose plural adds an s, as in "1 node" and "3 nodes".
func Count[N int | int32](number N, noun string) string {
	if number == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", number, noun)
}

// TheyAre begins a sentence about that many things.
func TheyAre[N int | int32](number N) string {
	if number == 1 {
		return "It is"
	}
	return "They are"
}
