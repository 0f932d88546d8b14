// The least of a test framework that VSTest can run, with xUnit's names.
#nullable disable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using Microsoft.VisualStudio.TestPlatform.ObjectModel;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Adapter;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Logging;

public class FactAttribute : Attribute { public bool Skip { get; set; } }

public class Assert : Exception
{
    public static void True(bool holds) { if (!holds) throw new Assert(); }
}

[FileExtension(".dll"), DefaultExecutorUri(Address), ExtensionUri(Address)]
public class Adapter : ITestDiscoverer, ITestExecutor
{
    const string Address = "executor://tiny";

    static IEnumerable<MethodInfo> Facts => typeof(Adapter).Assembly.GetTypes()
        .SelectMany(type => type.GetMethods()).Where(method => method.IsDefined(typeof(FactAttribute)));

    public void RunTests(IEnumerable<string> sources, IRunContext context, IFrameworkHandle host)
    {
        foreach (var fact in Facts)
        {
            var test = new TestCase($"{fact.DeclaringType}.{fact.Name}", new Uri(Address), sources.First());
            var result = new TestResult(test) { Outcome = TestOutcome.Skipped };
            try
            {
                if (!fact.GetCustomAttribute<FactAttribute>().Skip)
                {
                    fact.Invoke(Activator.CreateInstance(fact.DeclaringType), null);
                    result.Outcome = TestOutcome.Passed;
                }
            }
            catch (TargetInvocationException wrapped)
            {
                var error = wrapped.InnerException;
                result.Outcome = TestOutcome.Failed;
                result.ErrorMessage = error is Assert ? "Assert.True() Failure" : $"{error.GetType()} : {error.Message}";
            }
            host.RecordResult(result);
        }
    }

    public void RunTests(IEnumerable<TestCase> tests, IRunContext context, IFrameworkHandle host) { }
    public void DiscoverTests(IEnumerable<string> sources, IDiscoveryContext context, IMessageLogger log, ITestCaseDiscoverySink sink) { }
    public void Cancel() { }
}
