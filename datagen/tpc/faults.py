"""For each query, the fault to plant and the oracle that notices it.

Expressions are Spark SQL. A part in braces is computed once from the query's clean outputs and
the `scale`, so that a declaration holds at other scales. In a wrong value, `#` stands for the
right one. No declaration names a row.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class QueryFault:
    kind: str
    table: str
    column: str | None
    """The column that gets `value`. Without one, the row gets `value` more copies."""
    value: str
    faulty: str
    """The oracle: true of a wrong output."""
    clearly: str | None = None
    """A stricter test for the planted output to pass. One that is barely over a limit could be
    cured by taking out an innocent row."""


def _cell(kind: str, place: str, value: str, faulty: str) -> QueryFault:
    table, column = place.split(".")
    return QueryFault(kind, table, column, value.replace("#", column), faulty)


def extreme(place: str, value: str, faulty: str) -> QueryFault:
    return _cell("extreme", place, value, faulty)


def sign(place: str, faulty: str) -> QueryFault:
    return _cell("sign", place, "-#", faulty)


def unit(place: str, factor: int, faulty: str) -> QueryFault:
    return _cell("unit", place, f"# * {factor}", faulty)


def null(place: str, faulty: str) -> QueryFault:
    return _cell("null", place, "NULL", faulty)


def key(place: str, value: str, faulty: str) -> QueryFault:
    return _cell("key", place, value, faulty)


def date(place: str, value: str, faulty: str) -> QueryFault:
    return _cell("date", place, value, faulty)


def text(place: str, value: str, faulty: str) -> QueryFault:
    return _cell("text", place, value, faulty)


def duplicate(table: str, faulty: str, clearly: str | None = None, copies: str = "1") -> QueryFault:
    return QueryFault("duplicate", table, None, copies, faulty, clearly)


_PRICE = "lineitem.l_extendedprice"
_MOST = "99999.99"  # The most that a TPC-DS amount can hold.
_PROFIT = "`total net profit `"
_LOW_PROFIT = f"{_PROFIT} < {{min({_PROFIT}) - 50000}}"

FAULTS = {
    "h1": extreme("lineitem.l_quantity", "{100 * max(count_order)}", "avg_qty > 50"),
    "h2": unit("supplier.s_acctbal", 100, "s_acctbal > 9999.99"),
    "h3": date("orders.o_orderdate", "# - INTERVAL 20 YEARS", "year(o_orderdate) < 1992"),
    "h4": text("orders.o_orderpriority", "lower(#)", "o_orderpriority <> upper(o_orderpriority)"),
    "h5": extreme("lineitem.l_discount", "{max(revenue) / 100}", "revenue < 0"),
    "h6": extreme(_PRICE, "{-40 * max(revenue)}", "revenue < 0"),
    "h7": extreme(_PRICE, "{3 * max(revenue)}", "revenue > {2 * max(revenue)}"),
    "h8": extreme(_PRICE, "{-1e9 * max(scale)}", "mkt_share NOT BETWEEN 0 AND 1"),
    # A clean line seldom loses, and then under 10,000.
    "h9": extreme("partsupp.ps_supplycost", "{max(sum_profit)}", "sum_profit < -1000000"),
    "h10": null("customer.c_acctbal", "c_acctbal IS NULL"),
    "h11": key("partsupp.ps_partkey", "# + 1000000000", "ps_partkey > {200000 * max(scale)}"),
    # Q12 gives only counts, which no single row moves far. Two priorities in five are high.
    "h12": duplicate(
        "orders", "high_line_count > low_line_count + 10", copies="{max(low_line_count)}"
    ),
    "h13": duplicate(
        "customer", "c_count > {1.2 * max(c_count)}", "c_count > {1.4 * max(c_count)}"
    ),
    "h14": extreme(_PRICE, "{-1e10 * max(scale)}", "promo_revenue NOT BETWEEN 0 AND 100"),
    "h15": unit(_PRICE, 100, "total_revenue > {2 * max(total_revenue)}"),
    "h16": text("part.p_brand", "upper(#)", "p_brand NOT LIKE 'Brand%'"),
    "h17": extreme(_PRICE, "{21 * max(avg_yearly)}", "avg_yearly > {2 * max(avg_yearly)}"),
    "h18": duplicate("orders", "sum_qty > 7 * 50"),  # Seven lines of fifty items.
    "h19": extreme(_PRICE, "{-2 * max(revenue)}", "revenue < 0"),
    "h20": null("supplier.s_address", "s_address IS NULL"),
    "h21": duplicate(
        "supplier", "numwait > {1.2 * max(numwait)}", "numwait > {1.5 * max(numwait)}"
    ),
    "h22": extreme("customer.c_acctbal", "{max(totacctbal)}", "totacctbal > numcust * 9999.99"),
    "ds1": null("customer.c_customer_id", "c_customer_id IS NULL"),
    "ds3": extreme("store_sales.ss_ext_sales_price", f"-{_MOST}", "sum_agg < 0"),
    "ds5": extreme("catalog_sales.cs_ext_sales_price", f"-{_MOST}", "sales < 0"),
    "ds7": sign("store_sales.ss_quantity", "agg1 < 0"),
    "ds8": text("store.s_store_name", "upper(#)", "s_store_name <> lower(s_store_name)"),
    "ds9": extreme("store_sales.ss_net_paid", _MOST, "bucket1 > {max(bucket1 + 0.09 / scale)}"),
    "ds10": text("customer_demographics.cd_gender", "lower(#)", "cd_gender NOT IN ('F', 'M')"),
    "ds11": text(
        "customer.c_email_address", "replace(#, '@', ' ')", "customer_email_address NOT LIKE '%@%'"
    ),
    "ds14a": extreme(
        "catalog_sales.cs_quantity", "{max(sum_sales) / 20}", "sum_sales > {2 * max(sum_sales)}"
    ),
    "ds15": text("customer_address.ca_zip", "left(#, 2)", "length(ca_zip) < 3"),
    "ds16": extreme("catalog_sales.cs_net_profit", f"-{_MOST}", _LOW_PROFIT),
    "ds18": date("customer.c_birth_year", "# % 100", "agg6 < 1900"),
    "ds23a": extreme(
        "catalog_sales.cs_quantity", "1000000", "`sum(sales)` > {2 * max(`sum(sales)`)}"
    ),
    "ds27": unit("store_sales.ss_list_price", 100, "agg2 > 200"),
    "ds28": extreme("store_sales.ss_list_price", _MOST, "B1_LP > {max(B1_LP + 1 / scale)}"),
    "ds30": unit(
        "web_returns.wr_return_amt", 100, "ctr_total_return > {2 * max(ctr_total_return)}"
    ),
    "ds32": extreme(
        "catalog_sales.cs_ext_discount_amt",
        _MOST,
        "`excess discount amount` > {max(`excess discount amount`) + 50000}",
    ),
    "ds33": sign("web_sales.ws_ext_sales_price", "total_sales < 0"),
    "ds35": sign("customer_demographics.cd_dep_count", "cd_dep_count < 0"),
    "ds36": text("item.i_category", "# || ' '", "i_category LIKE '% '"),
    "ds40": unit(
        "catalog_returns.cr_refunded_cash", 100, "sales_before < {min(sales_before) - 20000}"
    ),
    "ds41": text("item.i_product_name", "upper(#)", "i_product_name <> lower(i_product_name)"),
    "ds43": duplicate("store", "sun_sales > {1.5 * max(sun_sales)}"),
    "ds44": text("item.i_product_name", "upper(#)", "best_performing <> lower(best_performing)"),
    "ds45": sign("web_sales.ws_sales_price", "`sum(ws_sales_price)` < 0"),
    "ds47": extreme("store_sales.ss_sales_price", "-9999", "sum_sales < 0"),
    "ds49": unit("web_returns.wr_return_quantity", 12, "return_ratio > 1"),
    "ds51": sign("store_sales.ss_sales_price", "store_sales < 0"),
    "ds53": extreme("store_sales.ss_sales_price", "-999", "sum_sales < 0"),
    "ds62": text("ship_mode.sm_type", "lower(#)", "sm_type <> upper(sm_type)"),
    "ds65": sign("item.i_current_price", "i_current_price < 0"),
    "ds67": extreme("store_sales.ss_quantity", "{max(sumsales)}", "sumsales > {2 * max(sumsales)}"),
    "ds69": unit("customer_demographics.cd_purchase_estimate", 100, "cd_purchase_estimate > 10000"),
    "ds70": text("store.s_county", "# || ' '", "s_county LIKE '% '"),
    "ds71": date("time_dim.t_hour", "# + 24", "t_hour > 23"),
    "ds76": date("date_dim.d_year", "# % 100", "d_year < 1900"),
    "ds78": sign("web_sales.ws_wholesale_cost", "other_chan_wholesale_cost < 0"),
    "ds79": key("store_sales.ss_ticket_number", "# + 1000000000", "ss_ticket_number > 1000000000"),
    "ds80": sign("catalog_sales.cs_ext_sales_price", "sales < 0"),
    "ds86": text("item.i_category", "lower(#)", "i_category = lower(i_category)"),
    "ds93": key("store_sales.ss_customer_sk", "# - 1000000000", "ss_customer_sk < 1"),
    "ds94": extreme("web_sales.ws_net_profit", f"-{_MOST}", _LOW_PROFIT),
    "ds95": extreme("web_sales.ws_net_profit", f"-{_MOST}", _LOW_PROFIT),
    "ds98": sign("store_sales.ss_ext_sales_price", "revenueratio < 0"),
    "ds99": null("call_center.cc_name", "cc_name IS NULL"),
}
