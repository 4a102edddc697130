"""The page's sections, below the answer. Each is made from whichever tables and figures a study has."""
