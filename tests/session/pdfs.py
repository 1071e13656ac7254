"""Made-up PDFs."""

import pypdf
from pypdf.generic import DictionaryObject, NameObject, StreamObject


def write_pdf(path, pages, password=None):
    def table(**entries):
        return DictionaryObject({NameObject(f"/{name}"): value for name, value in entries.items()})

    writer = pypdf.PdfWriter()
    font = table(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in pages:
        page, content = writer.add_blank_page(600, 800), StreamObject()
        content.set_data(f"BT /F1 12 Tf 50 700 Td ({text}) Tj ET".encode())
        page[NameObject("/Resources")] = table(Font=table(F1=font))
        page.replace_contents(content)
    if password:
        writer.encrypt(password)
    writer.write(path)
