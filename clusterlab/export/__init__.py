"""The course as web pages and slides, made from the stored notebooks."""
