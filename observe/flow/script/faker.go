package script

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/brianvoe/gofakeit/v7"

	"rnws/internal/apierror"
	"rnws/internal/lazy"
)

// fakerArgs are the arguments of a faker call, as strings.
type fakerArgs []string

func (a fakerArgs) getString(index int, fallback string) string {
	if index < len(a) {
		return a[index]
	}
	return fallback
}

func (a fakerArgs) getInt(index, fallback int) int {
	value, err := strconv.ParseFloat(a.getString(index, ""), 64)
	if err != nil {
		return fallback
	}
	return int(value)
}

// getLength reads (length) or (minimum, maximum), and returns a length in that range.
func (a fakerArgs) getLength(defaultMinimum, defaultMaximum int) int {
	minimum := a.getInt(0, defaultMinimum)
	return max(0, gofakeit.IntRange(minimum, a.getInt(1, a.getInt(0, defaultMaximum))))
}

type generator func(fakerArgs) any

func withoutArgs[T any](generate func() T) generator {
	return func(fakerArgs) any { return generate() }
}

// fillPattern replaces each character of pattern that is a key of alphabets by a random character of that alphabet.
func fillPattern(pattern string, alphabets map[rune]string) string {
	return strings.Map(func(character rune) rune {
		if alphabet, ok := alphabets[character]; ok {
			return rune(alphabet[gofakeit.IntN(len(alphabet))])
		}
		return character
	}, pattern)
}

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyz"
)

func generateString(alphabet string, length int) string {
	return fillPattern(strings.Repeat("?", length), map[rune]string{'?': alphabet})
}

// newPatternGenerator takes (pattern, isUpperCase).
func newPatternGenerator(placeholders string) generator {
	return func(args fakerArgs) any {
		alphabets := map[rune]string{'#': digits, '?': letters}
		if args.getString(1, "") == "true" {
			alphabets['?'] = strings.ToUpper(letters)
		}
		maps.DeleteFunc(alphabets, func(placeholder rune, _ string) bool { return !strings.ContainsRune(placeholders, placeholder) })
		return fillPattern(args.getString(0, ""), alphabets)
	}
}

func generateUsername() string {
	return strings.ToLower(gofakeit.FirstName()+"."+gofakeit.LastName()) + generateString(digits, 4)
}

// generateEmail uses a reserved domain, so that a sign-up never sends mail to a real person.
func generateEmail(args fakerArgs) any { return args.getString(0, generateUsername()) + "@example.com" }

// generatePassword takes (minimum, maximum, hasUpperCase, hasSpecial, hasDigit), and includes each requested class.
func generatePassword(args fakerArgs) any {
	var password strings.Builder
	for index, class := range []struct{ alphabet, fallback string }{{strings.ToUpper(letters), "false"}, {"!@#$%^&*", "false"}, {digits, "true"}} {
		if args.getString(index+2, class.fallback) == "true" {
			password.WriteString(generateString(class.alphabet, 1))
		}
	}
	return password.String() + generateString(letters, max(0, args.getLength(8, 16)-password.Len()))
}

func generateWords(wordCount int) []string {
	words := make([]string, max(0, wordCount))
	for index := range words {
		words[index] = gofakeit.LoremIpsumWord()
	}
	return words
}

// generateNumber returns a number with exactly the given count of digits, of at most 15, which JavaScript represents exactly.
func generateNumber(args fakerArgs) any {
	minimum := int(math.Pow10(min(max(args.getInt(0, 9), 1), 15) - 1))
	return gofakeit.IntRange(minimum, minimum*10-1)
}

// getGenerators returns the supported part of Datafaker's API, which Maestro exposes, by provider.method.
var getGenerators = sync.OnceValue(func() map[string]generator {
	generators := map[string]generator{
		"numerify": newPatternGenerator("#"), "letterify": newPatternGenerator("?"), "bothify": newPatternGenerator("#?"),
		"regexify":       func(args fakerArgs) any { return gofakeit.Regex(args.getString(0, "")) },
		"options.option": func(args fakerArgs) any { return gofakeit.RandomString(args) },
		"bool.bool":      withoutArgs(gofakeit.Bool), "random.nextBoolean": withoutArgs(gofakeit.Bool),

		"internet.emailAddress": generateEmail, "internet.safeEmailAddress": generateEmail,
		"internet.password": generatePassword, "credentials.password": generatePassword,

		"number.randomNumber": generateNumber,
		"number.numberBetween": func(args fakerArgs) any { // the maximum is exclusive
			low := min(args.getInt(0, 0), args.getInt(1, 0))
			high := max(args.getInt(0, 0), args.getInt(1, 0))
			return gofakeit.IntRange(low, max(low, high-1))
		},
		"number.randomDouble": func(args fakerArgs) any {
			scale := math.Pow10(args.getInt(0, 2))
			return math.Round(gofakeit.Float64Range(float64(args.getInt(1, 0)), float64(args.getInt(2, 1)))*scale) / scale
		},
		"number.randomDigit":        func(fakerArgs) any { return gofakeit.IntRange(0, 9) },
		"number.randomDigitNotZero": func(fakerArgs) any { return gofakeit.IntRange(1, 9) },
		"number.positive":           func(fakerArgs) any { return gofakeit.IntRange(1, math.MaxInt32) },
		"number.negative":           func(fakerArgs) any { return gofakeit.IntRange(math.MinInt32, -1) },
		"number.digits":             func(args fakerArgs) any { return generateString(digits, args.getLength(1, 1)) },
		"random.nextInt": func(args fakerArgs) any { // the form (bound) excludes bound; the form (minimum, maximum) includes maximum
			if len(args) > 1 {
				return gofakeit.IntRange(args.getInt(0, 0), args.getInt(1, 0))
			}
			return gofakeit.IntN(max(1, args.getInt(0, math.MaxInt32)))
		},
		"random.hex": func(args fakerArgs) any { return generateString(digits+"ABCDEF", args.getLength(8, 8)) },

		"text.text":        func(args fakerArgs) any { return generateString(letters, args.getLength(20, 80)) },
		"lorem.characters": func(args fakerArgs) any { return generateString(letters+digits, args.getLength(255, 255)) },
		"lorem.words":      func(args fakerArgs) any { return generateWords(args.getInt(0, 3)) },
		"lorem.sentence":   func(args fakerArgs) any { return gofakeit.LoremIpsumSentence(max(1, args.getInt(0, 6))) },
		"lorem.paragraph":  func(args fakerArgs) any { return gofakeit.LoremIpsumParagraph(1, max(1, args.getInt(0, 3)), 6, "") },

		"address.latitude":  func(fakerArgs) any { return fmt.Sprint(gofakeit.Latitude()) },
		"address.longitude": func(fakerArgs) any { return fmt.Sprint(gofakeit.Longitude()) },
		"commerce.price": func(args fakerArgs) any {
			return fmt.Sprintf("%.2f", gofakeit.Price(float64(args.getInt(0, 0)), float64(args.getInt(1, 100))))
		},
	}
	for names, generate := range map[string]func() string{
		"name.firstName": gofakeit.FirstName, "name.lastName": gofakeit.LastName, "name.name name.fullName": gofakeit.Name,
		"name.prefix": gofakeit.NamePrefix, "name.suffix": gofakeit.NameSuffix, "name.title job.title job.position": gofakeit.JobTitle,
		"name.username internet.username credentials.username": generateUsername,

		"address.city address.cityName": gofakeit.City, "address.country country.name": gofakeit.Country,
		"address.countryCode": gofakeit.CountryAbr, "address.state": gofakeit.State, "address.stateAbbr": gofakeit.StateAbr,
		"address.streetAddress": gofakeit.Street, "address.streetName": gofakeit.StreetName, "address.zipCode address.postcode": gofakeit.Zip,
		"address.buildingNumber address.streetAddressNumber": gofakeit.StreetNumber, "address.timeZone": gofakeit.TimeZoneRegion,
		"address.fullAddress": func() string { return gofakeit.Address().Address },

		"internet.url": gofakeit.URL, "internet.domainName": gofakeit.DomainName, "internet.uuid internet.uuidv4": gofakeit.UUID,
		"internet.ipV4Address": gofakeit.IPv4Address, "internet.ipV6Address": gofakeit.IPv6Address, "internet.macAddress": gofakeit.MacAddress,
		"phoneNumber.phoneNumber phoneNumber.cellPhone": gofakeit.PhoneFormatted, "idNumber.valid idNumber.ssnValid": gofakeit.SSN,

		"company.name": gofakeit.Company, "company.buzzword": gofakeit.BuzzWord, "company.bs": gofakeit.BS, "company.catchPhrase": gofakeit.Slogan,
		"commerce.productName": gofakeit.ProductName, "commerce.department": gofakeit.ProductCategory, "commerce.material": gofakeit.ProductMaterial,
		"finance.creditCard business.creditCardNumber": func() string { return gofakeit.CreditCardNumber(nil) },
		"currency.code money.currencyCode":             gofakeit.CurrencyShort, "currency.name money.currency": gofakeit.CurrencyLong,

		"number.digit": gofakeit.Digit, "lorem.word": gofakeit.LoremIpsumWord, "color.name": gofakeit.SafeColor, "color.hex": gofakeit.HexColor,
		"animal.name": gofakeit.Animal, "cat.breed": gofakeit.Cat, "dog.breed": gofakeit.Dog, "cat.name dog.name": gofakeit.PetName,
		"app.name": gofakeit.AppName, "app.version": gofakeit.AppVersion, "beer.name": gofakeit.BeerName, "hobby.activity": gofakeit.Hobby,
		"book.title": gofakeit.BookTitle, "book.author": gofakeit.BookAuthor, "book.genre": gofakeit.BookGenre,
		"food.fruit": gofakeit.Fruit, "food.vegetable": gofakeit.Vegetable, "food.dish": gofakeit.Dinner,
	} {
		for name := range strings.FieldsSeq(names) {
			generators[name] = withoutArgs(generate)
		}
	}
	return generators
})

// callFaker accepts name as a script spells it (name.firstName) or as an expression does (Name.first_name).
func callFaker(name string, args []string) (any, error) {
	if name == "expression" {
		return expandFakerExpression(fakerArgs(args).getString(0, ""))
	}
	for generatorName, generate := range getGenerators() {
		if strings.EqualFold(generatorName, strings.ReplaceAll(name, "_", "")) {
			return generate(args), nil
		}
	}
	return nil, fmt.Errorf("rnws does not implement faker's %.80s; the nearest is %s", name, apierror.FindNearest(name, slices.Sorted(maps.Keys(getGenerators()))))
}

var (
	directivePattern = lazy.Regexp(`#\{([\w.]+)((?:\s*,?\s*'[^']*')*)\s*\}`)
	argumentPattern  = lazy.Regexp(`'([^']*)'`)
)

// expandFakerExpression replaces each directive, such as #{number.numberBetween '1','10'}.
func expandFakerExpression(expression string) (_ string, err error) {
	return directivePattern().ReplaceAllStringFunc(expression, func(directive string) string {
		match := directivePattern().FindStringSubmatch(directive)
		var args []string
		for _, argument := range argumentPattern().FindAllStringSubmatch(match[2], -1) {
			args = append(args, argument[1])
		}
		value, callErr := callFaker(match[1], args)
		if callErr != nil {
			err = callErr
		}
		return fmt.Sprint(value)
	}), err
}
