package script

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	httpTimeout  = 5 * time.Minute // equals Maestro's default
	maxBodyBytes = 16 << 20        // applies to a response and to each uploaded file
)

// httpRequest is a call of one of the methods of the global http.
type httpRequest struct {
	URL, Method, Body string
	Headers           map[string]string
	Form              map[string]formPart // nil unless the request is multipart
}

// formPart is a file if FilePath is set, and otherwise Value.
type formPart struct{ Value, FilePath, MediaType string }

type httpResponse struct {
	OK      bool              `json:"ok"`
	Status  int               `json:"status"`
	Body    string            `json:"body"`
	Headers map[string]string `json:"headers"` // keyed by lower-case header name
}

// send resolves relative file paths against directory. Any status is a response, not an error.
func (r httpRequest) send(directory string) (httpResponse, error) {
	body := []byte(r.Body)
	contentType := ""
	if r.Form != nil {
		var err error
		if body, contentType, err = encodeForm(r.Form, directory); err != nil {
			return httpResponse{}, err
		}
	}
	request, err := http.NewRequest(strings.ToUpper(r.Method), r.URL, bytes.NewReader(body))
	if err != nil {
		return httpResponse{}, removeURL(err)
	}
	for name, value := range r.Headers {
		request.Header.Add(name, value)
	}
	if contentType != "" {
		request.Header.Set("Content-Type", contentType)
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	response, err := (&http.Client{Timeout: httpTimeout}).Do(request)
	if err != nil {
		return httpResponse{}, fmt.Errorf("%s %s: %w", request.Method, request.URL.Host, removeURL(err))
	}
	defer response.Body.Close()
	data, err := readLimited(response.Body, "the response body")
	result := httpResponse{OK: response.StatusCode/100 == 2, Status: response.StatusCode, Body: string(data), Headers: map[string]string{}}
	for name, values := range response.Header {
		result.Headers[strings.ToLower(name)] = strings.Join(values, ",")
	}
	return result, err
}

// removeURL returns the cause of a url.Error. A flow's failure is stored, and its URL may contain a token
// or an encoded parameter that redaction does not recognize.
func removeURL(err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return urlErr.Err
	}
	return err
}

func readLimited(reader io.Reader, description string) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(reader, maxBodyBytes+1))
	if len(data) > maxBodyBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB", description, maxBodyBytes>>20)
	}
	return data, err
}

func encodeForm(form map[string]formPart, directory string) (body []byte, contentType string, err error) {
	var buffer bytes.Buffer
	writer := multipart.NewWriter(&buffer)
	for _, name := range slices.Sorted(maps.Keys(form)) {
		if form[name].FilePath == "" {
			err = writer.WriteField(name, form[name].Value)
		} else {
			err = writeFilePart(writer, name, form[name], directory)
		}
		if err != nil {
			return nil, "", fmt.Errorf("multipartForm.%s: %w", name, err)
		}
	}
	err = writer.Close()
	return buffer.Bytes(), writer.FormDataContentType(), err
}

func writeFilePart(writer *multipart.Writer, name string, part formPart, directory string) error {
	path := filepath.FromSlash(part.FilePath)
	if !filepath.IsAbs(path) {
		path = filepath.Join(directory, path)
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return cmp.Or(err, errors.New(path+" is not a regular file"))
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	data, err := readLimited(file, path)
	if err != nil {
		return err
	}
	partWriter, err := writer.CreatePart(textproto.MIMEHeader{
		"Content-Disposition": {multipart.FileContentDisposition(name, filepath.Base(path))},
		"Content-Type":        {cmp.Or(part.MediaType, "application/octet-stream")},
	})
	if err == nil {
		_, err = partWriter.Write(data)
	}
	return err
}
