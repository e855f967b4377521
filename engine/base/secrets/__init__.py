"""The rules by which the redactor recognises secrets, and its memory of them."""
