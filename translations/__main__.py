"""Bring the catalogues up to date, write the translated pages from them, and list what is left to translate."""

import sys

from translations import catalogues, pages


def main() -> int:
    status = 0
    for language in catalogues.LANGUAGES:
        of_pages = catalogues.of_pages(language)
        for path, catalogue in (of_pages, catalogues.of_course(language)):
            catalogues.write(path, catalogue)
            for message in catalogues.behind(catalogue):
                task = "correct this, and delete its `fuzzy`" if message.fuzzy else "translate this"
                print(f"{path.relative_to(pages.ROOT)}: {task}: {message.id}")
                status = 1
        for path, text in pages.translated_pages(language, catalogues.translator(of_pages[1])).items():
            path.parent.mkdir(exist_ok=True)
            path.write_text(text, "utf-8")
    return status


if __name__ == "__main__":
    sys.exit(main())
