"""Which calls into the JVM are known to be harmless."""

import re

# PySpark's own calls build plans and run actions. Those that do more say so in their names.
_EFFECT = re.compile(
    r"(save|write|insertInto|delete|truncate|alter|merge(Into)?$|toTable|start$|stop$|close$|run$"
    r"|execute|registerJava|addArtifact|addJar|copyFrom|streamingCheckpoint|create(External)?Table"
    r"|(create|drop)(Database|Table|View)|recoverPartitions|analyzeTable"
    r"|(try_)?reflect$|java_method$)"
)
_STREAMS = ("pyspark.streaming", "pyspark.pipelines")
_REFLECTION = re.compile(
    r"\b(?:(?:try_)?reflect|java_method)`?\s*\((?!\s*['\"]java\.(?:util\.UUID|net\.URL\w+coder"
    r"|lang\.(?:Double|Integer|Long|Math|String))['\"])",
    re.IGNORECASE,
)

_OF_ANY_OBJECT = {"equals", "getClass", "hashCode", "toString"}
# For calls that the job makes itself, by class: the methods that it may call. "new" constructs.
_LOGGING = r"(get|is|to).*|trace|debug|info|warn|error|fatal|log|set(Root)?Level"
_HADOOP, _SPARK = r"org\.apache\.hadoop\.", r"org\.apache\.spark\."
_HARMLESS = {
    r"org\.(apache\.(logging\.)?log4j(\.\w+)*|slf4j)\.\w*(Log|Level|Factory)\w*": _LOGGING,
    _HADOOP + r"(conf\.Configuration|mapred\.JobConf)": "new|iterator|(get|set|unset).*",
    _HADOOP + r"fs\.(Path|[\w$]*FileStatus.*|ContentSummary|FileSystem\$\d+)": ".*",
    _HADOOP + r"fs\.(FSData(In|Out)putStream|permission\.\w+|.*FSDataBounded\w+)": ".*",
    _HADOOP + r"util\.VersionInfo": "getVersion",
    r".*FileSystem": r"get|get(Local|Uri|Scheme|Conf|\w+Directory)|makeQualified",
    r"org\.apache\.commons\.io\.IOUtils": "toString|toByteArray",
    r"java\.lang\.(Boolean|Byte|Character|Double|Float|Integer|Long|Short)": ".*",
    r"java\.lang\.(Math|Object|String\w*)": ".*",
    r"java\.lang\.(System|Runtime|Class|.*Exception)": (
        r"get(Property|env|Runtime|\w*Name|Message|Cause)|\w+(Memory|Time|Millis|Processors)|gc"
    ),
    r"java\.(math|text|time(\.\w+)?)\.\w+": ".*",
    r"java\.net\.(URI|URL\w+coder)|java\.sql\.(Date|Timestamp)": ".*",
    r"java\.util\.(\w*(List|Map|Set|Properties)|Arrays|Collections)(\$.*)?": "(?!store|save).*",
    r"java\.util\.(Date|Locale|TimeZone|UUID)": ".*",
    r"java\.io\.(BufferedReader|InputStreamReader)": ".*",
    r"java\.io\.File": r"new|exists|length|lastModified|can\w+|(get|is|list|to).*",
    r"scala\.(collection\..*|Option|Some|None\$|Tuple\d+|math\.\w+|jdk\..*)": ".*",
    r"py4j\.reflection\.\w+": ".*",
    _SPARK + r"(SparkConf|.*(Status|Info)\w*|status\.api\..*|storage\.\w+|SparkFiles)": ".*",
    _SPARK + r"sql\.(types|catalyst\.(plans|expressions))\..*": "(?!run|execute|do).*",
    _SPARK + r"sql\.execution\.(\w+Exec|QueryExecution)": "(?!run|execute|do).*",
    _SPARK + r"sql\.internal\.(SessionState|SQLConf)|.*SessionStateBuilder.*": "conf|get.*",
}
# The job may do with these what PySpark may.
_SPARKS_API = re.compile(
    r"org\.apache\.spark\.(SparkContext|api\.(java\.\w+|python\.PythonUtils)|rdd\.\w+"
    r"|sql\.(classic\.)?(Column|Dataset|RuntimeConfig|SparkSession|functions))"
)
_RULES = [(re.compile(classes), re.compile(methods)) for classes, methods in _HARMLESS.items()]


def is_harmless_for_pyspark(module: str, method: str) -> bool:
    return not _EFFECT.match(method) and not module.startswith(_STREAMS)


def is_harmless_for_job(owner: str, method: str) -> bool:
    if method in _OF_ANY_OBJECT:
        return True
    if _SPARKS_API.fullmatch(owner):
        return not _EFFECT.match(method)
    return any(c.fullmatch(owner) and methods.fullmatch(method) for c, methods in _RULES)


def calls_java_from_sql(text: str) -> bool:
    return bool(_REFLECTION.search(text))
