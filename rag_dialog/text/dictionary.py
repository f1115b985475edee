"""The English dictionary, loaded once for all who need it."""

from functools import cache

from spellchecker import SpellChecker

english_dictionary = cache(SpellChecker)
