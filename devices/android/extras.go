package android

import (
	"fmt"
	"math"
	"strconv"

	"rnws/devices"
)

// formatExtras returns the options of "am start" that pass arguments as typed intent extras.
// An integer is an int if it fits in 32 bits and a long otherwise, as in Maestro.
func formatExtras(arguments []devices.LaunchArgument, apiLevel int) []string {
	const doubleExtraAPILevel = 33 // on earlier API levels, am has no option for a double
	var options []string
	for _, argument := range arguments {
		option := "--es"
		text := fmt.Sprint(argument.Value)
		switch value := argument.Value.(type) {
		case bool:
			option = "--ez"
		case int:
			option = getIntegerOption(int64(value))
		case int64:
			option = getIntegerOption(value)
		case float64:
			option = "--ef"
			text = strconv.FormatFloat(value, 'f', -1, 64)
			if apiLevel >= doubleExtraAPILevel {
				option = "--ed"
			}
		}
		options = append(options, option, argument.Name, text)
	}
	return options
}

func getIntegerOption(value int64) string {
	if value < math.MinInt32 || value > math.MaxInt32 {
		return "--el"
	}
	return "--ei"
}
