"""What a job can change in its session: views, functions, variables, the database and settings."""

from typing import Any

from pyspark.sql import SparkSession

from rowsift.spark.bridge import java_session, python_dict
from rowsift.spark.catalyst import _sql, listed


class SessionSnapshot:
    """Unlike Spark's public calls, restoring it keeps what the user has cached."""

    def __init__(self, spark: SparkSession) -> None:
        self._spark, state = spark, java_session(spark).sessionState()
        self._catalog, self._manager = state.catalog(), state.catalogManager()
        self._settings = java_session(spark).conf().getAll()
        self._views = self._catalog.tempViews().clone()
        self._shared = java_session(spark).sharedState().globalTempViewManager()
        self._shared_views = {name: self._shared.get(name).get() for name in self._shared_names()}
        self._place = self._manager.currentCatalog().name(), self._manager.currentNamespace()
        has_any = "tempVariableManager" in dir(self._manager)  # Since Spark 4.0.
        self._clears_variables = has_any and self._manager.tempVariableManager().isEmpty()
        self._registries = [
            (state.functionRegistry(), _sql("catalyst.analysis.FunctionRegistry")),
            (state.tableFunctionRegistry(), _sql("catalyst.analysis.TableFunctionRegistry")),
        ]
        self._functions = [
            [
                (
                    name,
                    registry.lookupFunction(name).get(),
                    registry.lookupFunctionBuilder(name).get(),
                )
                for name in _added(registry, kind)
            ]
            for registry, kind in self._registries
        ]

    def holders_of_functions(self) -> list[Any]:
        """JVM objects through which a query may reach a Python function."""
        views = [] if self._views.isEmpty() else [self._views]
        builders = [builder for entries in self._functions for _, _, builder in entries]
        return [*views, *self._shared_views.values(), *builders]

    def restore_names(self) -> None:
        views = self._catalog.tempViews()
        views.clear()
        getattr(views, "$plus$plus$eq")(self._views)
        for name in self._shared_names():
            self._shared.remove(name)
        for name, view in self._shared_views.items():
            self._shared.create(name, view, True)
        for (registry, kind), entries in zip(self._registries, self._functions, strict=True):
            for name in _added(registry, kind):
                registry.dropFunction(name)
            for entry in entries:
                registry.registerFunction(*entry)
        if self._clears_variables:
            self._manager.tempVariableManager().clear()
        catalog, namespace = self._place
        self._manager.setCurrentCatalog(catalog)
        if list(self._manager.currentNamespace()) != list(namespace):
            self._manager.setCurrentNamespace(namespace)

    def restore_settings(self) -> None:
        now = java_session(self._spark).conf().getAll()
        if not now.equals(self._settings):
            before, after = python_dict(self._settings), python_dict(now)
            for key in after.keys() - before.keys():
                self._spark.conf.unset(key)
            for key, value in before.items() - after.items():
                self._spark.conf.set(key, value)

    def _shared_names(self) -> list[str]:
        return listed(self._shared.listViewNames("*"))


def _added(registry: Any, kind: Any) -> list[Any]:
    return listed(registry.listFunction().diff(kind.builtin().listFunction()))
