"""The words by which `init` knows what a column, or a value in it, stands for."""

import re


def _words(*stems: str) -> re.Pattern[str]:
    """A word ends where the letters do, or where a capital follows a small one, as in SampleID."""
    hump = "(?-i:(?<=[a-z])(?=[A-Z]))"
    return re.compile(rf"(?:(?<![a-z])|{hump})({'|'.join(stems)})(?:(?![a-z])|{hump})", re.IGNORECASE)


ID = _words("p?id", r"(patient|sample|subject|case)\w*", "no", "number", "code")
SURVIVAL = _words("os", r"follow\w*", r"surv\w*", "fu(time)?", "lenfol")
UNIT = _words("months?", "days?", "years?", "weeks?")
TIME = _words(r"\w*time\w*", "[drp]fs", SURVIVAL.pattern, UNIT.pattern)
# These name a unit of time, or a time, but no follow-up: 'Copper (µg/day)', 'Prothrombin time (s)', 'Age (years)'.
NO_TIME = re.compile(r"/\s*day|[(\[](s|sec|min)[)\]]|^[\W_]*age(?![a-z])|pack.?years|pro.?time|thrombin", re.IGNORECASE)
START = _words(r"surg\w*", r"operat\w*", r"diagnos\w*", "entry", "start", r"enrol\w*", r"random\w*", "baseline")
END = _words("last", "end", r"follow\w*", "fu", "exit")
DEATH = _words("death", "dead", "died", "vital", "os", r"surv\w*", r"event\w*", r"cens\w*", "^status$")
EVENT = _words(r"event\w*", r"\w*status", "[a-z]?stat", "death", "dead", "died", r"cens\w*")
CLASS = _words("label", "class(ification)?", "diagnosis", "group", "outcome", "status", "target", "type", "disease")
# Other outcomes would leak the one that is predicted.
LATER = _words(r"recur\w*", r"relaps\w*", r"progress\w*", r"remiss\w*", r"respon\w*", "cause", "los", "stay")
AFTERWARDS = _words("death", "died", "last", r"follow\w*", "event", r"cens\w*", "exit", "end", "fu", "date", "os")
DESIGN = _words(
    *("batch", "plate", "site", "cent(re|er)", "cohort", "date", "replicate", "run", "rownames", "visit", "well"),
    *(r"\w*order", "^idx$", "^index$", "^row$", "^core$", r"inject\w*", "^pair$", "^donor$", "^unnamed", "qc"),
)
# A time belongs with an event of the same endpoint. A name is of the first that fits: 'Relapse-free survival'.
ENDPOINTS = {
    "recurrence": _words(r"recur\w*", r"relaps\w*", "[dr]f[si](time)?", "rtime", "ttr", "bcr", "disease.?free"),
    "progression": _words(r"progress\w*", "pf[si](time)?", "ttp"),
    "metastasis": _words(r"metasta\w*", "d?mfs"),
    "any event": _words("efs", "event.?free"),
    "death of the disease": _words("[cd]ss", "specific"),
    "death": _words("death", "dead", "died", "vital", "os(time)?", "dtime", r"surv(ival|ived|time)?"),
}
# In a diagnosis, these are known only once it is made.
_PATHOLOGY = (
    *("stage", "grade", "tnm", r"\w*size", r"histol\w*", "nodes", "nod(al|e).status", "margins?"),
    *(r"\w*invasion", "lvi", "gleason", "(er|pr|her2).status"),
)
OF_TUMOUR = _words(*_PATHOLOGY, r"tumou?r\w*", r"treat\w*", r"therap\w*")
CLINICAL = _words(
    *_PATHOLOGY, "age", "sex", "gender", r"smok\w*", r"meno(paus\w*)?", "ecog", "performance.status", "bmi"
)
STAGE, PART_OF_STAGE = _words("stage"), _words("p?[tnm].?stage")
SUBSTAGE = re.compile(r"((?:stage ?)?(?:IV|I{1,3}|[1-4])) ?[A-C]\d?", re.IGNORECASE)
QC = re.compile(r"(pool(ed)?|qc|quality.control)([\W_]*(pool|qc|sample))?[\W_]*\d*", re.IGNORECASE)
TELLING = re.compile(r"cancer|case|tumou?r|malignant|carcinoma|control|normal|healthy|benign")
PERSON = _words("p?id", "patient", "subject")
REMARKS = _words("comments?", "notes?", "remarks?")
CASE = re.compile(r"cancer|case|tumou?r|malignant|carcinoma|diseased?|positive|yes|true|1")
CONTROL = re.compile(r"control|normal|healthy|benign|negative|no|false|0")
