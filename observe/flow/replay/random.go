package replay

import (
	"math/rand/v2"

	"github.com/brianvoe/gofakeit/v7"

	"rnws/devices"
	"rnws/observe/screen"
)

func generateRandomText(cmd command) string {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	const defaultLength = 8
	generateString := func(alphabet string, length int) string {
		characters := make([]byte, min(length, screen.MaxTextLength))
		for i := range characters {
			characters[i] = alphabet[rand.IntN(len(alphabet))]
		}
		return string(characters)
	}
	switch length := max(1, cmd.getInt("length", defaultLength)); cmd.Command {
	case "inputRandomNumber":
		return generateString("123456789", 1) + generateString("0123456789", length-1)
	case "inputRandomEmail":
		return generateString(letters, 10) + "@example.com"
	case "inputRandomPersonName":
		return generateTypable(gofakeit.Name)
	case "inputRandomCityName":
		return generateTypable(gofakeit.City)
	case "inputRandomCountryName":
		return generateTypable(gofakeit.Country)
	case "inputRandomColorName":
		return generateTypable(gofakeit.SafeColor)
	default:
		return generateString(letters, length)
	}
}

// generateTypable skips values with characters that a device cannot type, such as Réunion.
func generateTypable(generate func() string) string {
	for {
		text := generate()
		if devices.ValidateTypableText(text) == nil {
			return text
		}
	}
}
