package diff

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"errors"
	"html/template"
	"slices"
	"sync"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/textfmt"
	"rnws/observe/diff/changes"
	"rnws/observe/media"
)

// ReportPolicy is the Content-Security-Policy of an HTML report, which has no script and loads nothing.
const ReportPolicy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"

// maxImageBytes limits the images of one report. The steps after that are listed without images.
const maxImageBytes = 48 << 20

//go:embed report.html
var reportSource string

var getReportTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("report").Funcs(template.FuncMap{"printable": textfmt.EscapeControlCharacters}).Parse(reportSource))
})

type reportPage struct {
	Result
	Policy, Project, Time string
	Sections              []*reportSection
}

// reportSection shows the changes that share their screenshots.
type reportSection struct {
	Changes []changes.Change
	Images  []reportImage // empty past maxImageBytes
}

type reportImage struct {
	Caption string
	URL     template.URL // empty if there is no screenshot
}

func renderHTML(projectName string, reportTime time.Time, result Result, comparisons []*flowComparison) ([]byte, error) {
	page := reportPage{Result: result, Policy: ReportPolicy, Project: projectName, Time: reportTime.Format("2 Jan 2006, 15:04 MST")}
	sectionsByKey := map[[2]string]*reportSection{}
	imageBytes := 0
	for _, change := range result.Changes {
		key := [2]string{change.Flow, change.CheckpointKey}
		if sectionsByKey[key] == nil {
			section := &reportSection{}
			if imageBytes < maxImageBytes {
				comparison := comparisons[slices.IndexFunc(comparisons, func(candidate *flowComparison) bool { return candidate.ID == change.Flow })]
				var err error
				if section.Images, err = comparison.renderImages(change.CheckpointKey); err != nil {
					return nil, err
				}
			}
			for _, image := range section.Images {
				imageBytes += len(image.URL)
			}
			sectionsByKey[key] = section
			page.Sections = append(page.Sections, section)
		}
		sectionsByKey[key].Changes = append(sectionsByKey[key].Changes, change)
	}
	var buffer bytes.Buffer
	err := getReportTemplate().Execute(&buffer, page)
	return buffer.Bytes(), err
}

// renderImages returns the screenshots of a checkpoint on both sides with their secrets hidden, and their difference.
func (c *flowComparison) renderImages(checkpointKey string) ([]reportImage, error) {
	images := []reportImage{{Caption: "Before"}, {Caption: "After"}, {Caption: "Difference"}}
	var captures []media.Capture
	for index, recording := range []changes.Recording{c.baseline.First, c.current} {
		checkpoint := recording.FindCheckpoint(checkpointKey)
		if checkpoint == nil || len(checkpoint.Screen.PNG) == 0 {
			continue
		}
		capture, err := checkpoint.Screen.GetCapture().FillAreas(checkpoint.Screen.HiddenAreas)
		if err != nil {
			return nil, err
		}
		captures = append(captures, capture)
		images[index].URL = newImageURL(capture)
	}
	if len(captures) < 2 {
		return images, nil
	}
	comparison, difference, err := media.CompareCaptures(captures[0], captures[1], c.result.IgnoredAreas[checkpointKey], changes.PixelTolerance)
	switch {
	case errors.Is(err, apierror.InvalidInput):
		images[2].Caption = "Every pixel is ignored"
	case err != nil:
		return nil, err
	case comparison.IsSame:
		images[2].Caption = "No pixel differs"
	case comparison.SizeMismatch == "":
		images[2].URL = newImageURL(difference)
	}
	return images, nil
}

func newImageURL(capture media.Capture) template.URL {
	return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(capture.PNG()))
}
