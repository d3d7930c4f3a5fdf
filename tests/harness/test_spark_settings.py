import pytest

from harness.spark_settings import configured

SET, UNSET = "spark.sql.shuffle.partitions", "spark.sql.codegen.maxFields"


def test_settings_are_as_before_even_after_an_error(spark):
    with configured(spark, {SET: "7"}):
        with pytest.raises(KeyError), configured(spark, {SET: "3", UNSET: "5"}):
            assert (spark.conf.get(SET), spark.conf.get(UNSET)) == ("3", "5")
            raise KeyError
        assert (spark.conf.get(SET), spark.conf.get(UNSET, None)) == ("7", None)
